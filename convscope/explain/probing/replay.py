"""One run of a network on an image, kept so that it can be resumed from any layer."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from convscope.blocks.detect import Predictions
from convscope.explain.probing.folding import quick_network
from convscope.explain.probing.layers import survey_of
from convscope.explain.probing.rewiring import afterwards, instead, rewired
from convscope.model import Model, first_output


class Replay:
    """Keeps every block's output, so links that skip over a layer need no special care.

    A detector's logits are those of every class at every cell, in one row.
    """

    def __init__(
        self, model: Model, input: Tensor, also: tuple[str, ...] = (), taped_from: str = ""
    ) -> None:
        """`also` names further modules to keep. From the block `taped_from` on, the run is kept
        for back-propagation too, so that gradients there need no second run."""
        self.model, self._survey = model, survey_of(model)
        # Folding changes what the modules inside a block give, though not what the block does.
        self._network = model.module if also else quick_network(model)
        self.input = input.contiguous(memory_format=torch.channels_last)
        outputs: dict[str, Tensor] = {}

        def keep(name: str, output: Tensor) -> Tensor:
            outputs[name] = output.detach().requires_grad_() if name == taped_from else output
            return self._safe(name, outputs[name])

        detours = {name: afterwards(partial(keep, name)) for name in (*self._survey.blocks, *also)}
        with torch.set_grad_enabled(bool(taped_from)):
            self.result = rewired(self._network, detours)(self.input)
            self._taped_logits = self._logits(self.result)[0]
        self._taped = {name: output for name, output in outputs.items() if output.requires_grad}
        self.outputs = {name: output.detach() for name, output in outputs.items()}
        self.logits = self._taped_logits.detach()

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
        if layer in self._taped and self._taped_logits.requires_grad:
            return torch.autograd.grad(
                self._taped_logits, self._taped[layer], score_weights, retain_graph=True,
                materialize_grads=True,
            )[0]  # fmt: skip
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
