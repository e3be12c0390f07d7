"""One run of a network on an image, kept so that it can be resumed from any layer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from convscope.explain.probing.folding import folded_network
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.rewiring import afterwards, instead, rewired
from convscope.model import Model, first_output


class Replay:
    """Keeps every block's output, so links that skip over a layer need no special care."""

    def __init__(
        self,
        model: Model,
        input: Tensor,
        logits_of: Callable[[Any], Tensor] = first_output,
        also: tuple[str, ...] = (),
        taped: str = "",
    ) -> None:
        """Runs the network. `logits_of` picks the logits from its result, which are then flattened.

        `also` names further modules to keep. From the block `taped` on, the run is kept for
        back-propagation too, so that gradients there need no second run.
        """
        self.model = model
        self.input = input.contiguous(memory_format=torch.channels_last)
        self._survey = survey_of(model)
        self._logits_of = logits_of
        # Folding changes what the modules inside a block give, though not what the block does.
        self._network = model.module if also else folded_network(model)
        outputs: dict[str, Tensor] = {}

        def keep(name: str, output: Tensor) -> Tensor:
            outputs[name] = output.detach().requires_grad_() if name == taped else output
            return self._safe(name, outputs[name])

        detours = {name: afterwards(partial(keep, name)) for name in (*self._survey.blocks, *also)}
        with torch.set_grad_enabled(bool(taped)):
            self.result = rewired(self._network, detours)(self.input)
            self._taped_logits = logits_of(self.result).flatten(1)[0]
        self._taped = {name: output for name, output in outputs.items() if output.requires_grad}
        self.outputs = {name: output.detach() for name, output in outputs.items()}
        self.logits = self._taped_logits.detach()

    @property
    def nbytes(self) -> int:
        """Counts the kept outputs, and the weights that the run keeps in memory."""
        return sum(one.nbytes for one in (*self.outputs.values(), *self._network.parameters()))

    def keeping(self, layer: str) -> "Replay":
        """Returns this run, or a new one if the layer's output was not kept."""
        if layer in self.outputs:
            return self
        return Replay(self.model, self.input, self._logits_of, (layer,))

    def resume(self, layer: str, output: Tensor) -> Tensor:
        """Returns the logits if `layer` gave `output`, a batch. No earlier block runs."""
        count = len(output)
        detours = {}
        for name, kept in self.outputs.items():
            if name == layer:
                break
            detours[name] = instead(self._safe(name, kept.expand(count, *kept.shape[1:])))
        detours[layer] = instead(self._safe(layer, output))
        images = self.input.expand(count, -1, -1, -1)
        return self._logits_of(rewired(self._network, detours)(images)).flatten(1)

    def gradient(self, layer: str, score_weights: Tensor) -> Tensor:
        """Returns the gradient of a weighted sum of the logits at the layer's output."""
        if layer in self._taped and self._taped_logits.requires_grad:
            return torch.autograd.grad(
                self._taped_logits,
                self._taped[layer],
                score_weights,
                retain_graph=True,
                materialize_grads=True,
            )[0]
        output = self.outputs[layer].detach().requires_grad_()
        with torch.enable_grad():
            score = self.resume(layer, output)[0] @ score_weights + 0 * output.sum()
            score.backward(inputs=[output])
        assert output.grad is not None
        return output.grad

    def reaches(self, layer: MapLayer, score_weights: Tensor) -> bool:
        """Tells whether any of that gradient arrives at the layer's cells."""
        return bool(layer.as_maps(self.gradient(layer.name, score_weights)).any())

    def selecting(self, targets: Sequence[int]) -> Tensor:
        """Returns the weights that sum these logits."""
        return torch.zeros_like(self.logits).index_fill_(0, torch.tensor(targets), 1)

    def _safe(self, name: str, output: Tensor) -> Tensor:
        return output.clone() if name in self._survey.overwritten else output
