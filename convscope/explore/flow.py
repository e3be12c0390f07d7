"""One image's way through a network: every layer's maps, the answers, and their heatmaps."""

from collections.abc import Collection, Sequence
from functools import partial

import torch
from PIL import Image
from torch import Tensor

from convscope.explain.probing.folding import folded_network
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.explain.probing.rewiring import Detour, afterwards, rewired
from convscope.explore.answers import READERS
from convscope.explore.plan import plan_of
from convscope.model import Model

Channel = tuple[str, int]  # a layer's name, and a channel's number
MAPS_A_LAYER = 6


class Flow:
    """A forward pass that is kept for back-propagation. The channels in `off` are set to zero."""

    def __init__(
        self,
        model: Model,
        image: Image.Image,
        off: Collection[Channel] = (),
        target: int | None = None,
    ) -> None:
        self.plan = plan_of(model)
        self.input = model.preprocessing.tensor(image)
        self._outputs: dict[str, Tensor] = {}
        overwritten = survey_of(model).overwritten

        def keep(name: str, output: Tensor) -> Tensor:
            self._outputs[name] = output if output.requires_grad else output.requires_grad_()
            return output.clone() if name in overwritten else output

        network = rewired(folded_network(model), switches(model, off))
        watched = rewired(network, {n: afterwards(partial(keep, n)) for n in self.plan.layers})
        with torch.enable_grad():
            result = watched(self.input.clone(memory_format=torch.channels_last))
            self.reading = READERS[model.blueprint.task](model, result, target)

    def maps(self, name: str) -> Tensor:
        """Returns a layer's maps, C × H × W."""
        return self.plan.layers[name].as_maps(self._outputs[name].detach())[0]

    def heatmaps(self, targets: Sequence[int]) -> dict[str, Tensor]:
        """Returns LayerCAM at every layer, from one backward pass.

        Grad-CAM averages the gradient over a map, which shows little in early layers.
        """
        logits = self.reading.logits
        weights = torch.zeros_like(logits).index_fill_(0, torch.tensor(targets), 1)
        outputs = list(self._outputs.values())
        gradients = torch.autograd.grad(
            logits, outputs, weights, retain_graph=True, materialize_grads=True
        )
        heatmaps = {}
        for name, gradient in zip(self._outputs, gradients, strict=True):
            rising = self.plan.layers[name].as_maps(gradient)[0].relu()
            heatmaps[name] = (rising * self.maps(name)).sum(0).relu()
        return heatmaps

    def strongest_channels(self) -> dict[str, list[int]]:
        """Picks the maps that vary most. A layer that mixes no channels keeps its source's."""
        chosen: dict[str, list[int]] = {}
        for name in self.plan.layers:
            first, *others = [link for link in self.plan.links if link.target == name]
            if not others and not first.reach.mixes and first.source in chosen:
                chosen[name] = chosen[first.source]
            else:
                ranked = variation(self.maps(name)).argsort(descending=True, stable=True)
                chosen[name] = sorted(ranked[:MAPS_A_LAYER].tolist())
        return chosen


def variation(maps: Tensor) -> Tensor:
    """Measures how much each map's cells differ. A few extreme cells count for little."""
    deviation = (maps - maps.mean((1, 2), keepdim=True)).abs_()
    return (deviation.mean((1, 2)) ** 1.5 / deviation.amax((1, 2)).sqrt()).nan_to_num()


def switches(model: Model, off: Collection[Channel]) -> dict[str, Detour]:
    """Returns the detours that set channels to zero."""

    def silence(layer: MapLayer, output: Tensor) -> Tensor:
        channels = torch.tensor([channel for name, channel in off if name == layer.name])
        return output.index_fill(-1 if layer.channels_last else 1, channels, 0)

    return {name: afterwards(partial(silence, plan_of(model).layers[name])) for name, _ in off}
