"""Which of a detector's layers each of its scales depends on."""

import math
from bisect import bisect_right
from itertools import accumulate

from convscope.architecture import fit
from convscope.architecture.fitting import feeding
from convscope.architecture.layers import split_link
from convscope.blocks.sppf import SPPF
from convscope.explain.probing.layers import SMALLEST_USEFUL_SIDE, MapLayer, survey_of
from convscope.model import Model


class Scales:
    """A scale is one of the maps that the head reads. A box comes from one cell of one scale."""

    def __init__(self, model: Model) -> None:
        source = model.blueprint.source.require_architecture()
        self._model = model
        self._layers = survey_of(model).layers
        fitted = fit(source)
        head = fitted.step(source.heads[0].layer)
        self.names = [split_link(link)[0] for link in head.sources]
        self._ends = list(accumulate(math.prod(shape[1:]) for shape in head.in_shapes))
        self._blocks = {
            name: {head.id, *(step.id for step in feeding(fitted.steps, [name]))}
            for name in self.names
        }

    def of(self, cell: int) -> str:
        """Names the layer that the head read for this row of its output."""
        return self.names[bisect_right(self._ends, cell)]

    def feeds(self, layer: MapLayer, scale: str) -> bool:
        return layer.name.partition(".")[0] in self._blocks[scale]

    def feeding(self, scales: set[str]) -> list[MapLayer]:
        """Returns the layers that any of them depends on, from first to last."""
        found = [one for one in self._layers if any(self.feeds(one, scale) for scale in scales)]
        return found or self._layers

    def shared_layers(self, scales: set[str]) -> list[MapLayer]:
        """Returns the layers that every scale depends on, the best first.

        That is the SPPF, or else what ends the backbone, and then the last of each finer size.
        """
        some = self.feeding(scales)
        common = [one for one in some if all(self.feeds(one, scale) for scale in self.names)]
        last_of_each_size = {one.sides: one for one in common or some}.values()
        ranked = sorted(last_of_each_size, key=lambda one: (not one.shows_places, one.cells))
        best = next(filter(self._holds_sppf, (common or some)[::-1]), ranked[0])
        return [best, *(one for one in ranked if one.cells > best.cells)]

    def own_layer(self, scale: str, area: float) -> MapLayer:
        """Returns the last layer that feeds the scale and has enough cells in a box.

        `area` is the box's share of the input. A box too small for any layer gets the finest.
        """
        enough = SMALLEST_USEFUL_SIDE**2
        return max(self.feeding({scale})[::-1], key=lambda one: min(enough, one.cells * area))

    def _holds_sppf(self, layer: MapLayer) -> bool:
        modules = self._model.module.get_submodule(layer.name).modules()
        return any(isinstance(module, SPPF) for module in modules)
