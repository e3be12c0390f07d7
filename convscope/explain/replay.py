"""One run of a network on an image, kept so that it can be resumed from any layer."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from convscope.blocks.detect import Predictions
from convscope.explain.layers import survey_of
from convscope.explain.rewiring import afterwards, instead, restructurable, rewired
from convscope.model import Model, first_output


class Replay:
    """Keeps every block's output, so links that skip over a layer need no special care.

    A detector's logits are those of every class at every cell, in one row.
    """

    def __init__(self, model: Model, input: Tensor, also: tuple[str, ...] = ()) -> None:
        """`also` names further modules to keep."""
        self.model, self._survey, self._network = model, survey_of(model), _channels_last(model)
        self.input = input.contiguous(memory_format=torch.channels_last)
        outputs: dict[str, Tensor] = {}

        def keep(name: str, output: Tensor) -> Tensor:
            outputs[name] = self._safe(name, output)
            return output

        detours = {name: afterwards(partial(keep, name)) for name in (*self._survey.blocks, *also)}
        with torch.no_grad():
            self.result = rewired(self._network, detours)(self.input)
        self.outputs, self.logits = outputs, self._logits(self.result)[0]

    def keeping(self, layer: str) -> "Replay":
        """This run. It is made again only for a module that is not one of the blocks."""
        return self if layer in self.outputs else Replay(self.model, self.input, (layer,))

    def resume(self, layer: str, output: Tensor) -> Tensor:
        """The logits if `layer` gave `output`, which may be a batch. No earlier block runs."""
        count, detours = len(output), {}
        for name, kept in self.outputs.items():
            if name == layer:
                break
            detours[name] = instead(self._safe(name, kept.expand(count, *kept.shape[1:])))
        detours[layer] = instead(self._safe(layer, output))
        images = self.input.expand(count, -1, -1, -1)
        return self._logits(rewired(self._network, detours)(images))

    def gradient(self, layer: str, score_weights: Tensor) -> Tensor:
        """Of a weighted sum of the logits, at the layer's output. Zero if it does not feed them."""
        output = self.outputs[layer].detach().requires_grad_()
        with torch.enable_grad():
            score = self.resume(layer, output)[0] @ score_weights + 0 * output.sum()
            return torch.autograd.grad(score, output)[0]

    def _logits(self, result: Any) -> Tensor:
        if self.model.blueprint.task == "detection":
            return Predictions(*result).logits.flatten(1)
        return first_output(result)

    def _safe(self, name: str, output: Tensor) -> Tensor:
        return output.clone() if name in self._survey.overwritten else output


_networks: WeakKeyDictionary[Model, nn.Module] = WeakKeyDictionary()


def _channels_last(model: Model) -> nn.Module:
    """The network with its filters laid out as the CPU's kernels want them, once for all calls."""
    if model not in _networks:
        network = restructurable(model.module)
        for module in network.modules():
            if isinstance(module, nn.Conv2d):
                filters = module.weight.contiguous(memory_format=torch.channels_last)
                module.weight = nn.Parameter(filters, requires_grad=False)
        _networks[model] = network
    return _networks[model]
