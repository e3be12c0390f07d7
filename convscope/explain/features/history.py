"""Redundancy at a few moments of training."""

import math
from dataclasses import asdict
from typing import Any

from torch import nn

from convscope.data.dataset import DataSet
from convscope.errors import first_line
from convscope.explain.features.redundancy import THRESHOLD, correlate
from convscope.explain.probing.layers import MapLayer, survey
from convscope.explain.probing.rewiring import restructurable
from convscope.model import Blueprint

MOMENTS = (0, 0.1, 0.3, 0.6, 1)
PIXELS = 2**15
FEWEST_IMAGES, MOST_IMAGES = 2, 24
MOST_LAYERS = 8
MOST_CHANNELS = 512


class RedundancyHistory:
    """A training callback. Its `moments` each hold a `progress` and the figures of `layers`."""

    name = "redundancy"

    def __init__(self, blueprint: Blueprint, data: DataSet) -> None:
        count = min(MOST_IMAGES, max(FEWEST_IMAGES, PIXELS // math.prod(blueprint.shape[1:])))
        self._blueprint = blueprint
        self._images = data.splits["val"].sample(count).images
        self._layers: list[MapLayer] | None = None
        self.state: Any = {"images": len(self._images), "threshold": THRESHOLD, "moments": []}

    def __call__(self, progress: float, network: nn.Module) -> None:
        moments = self.state["moments"]
        last = moments[-1]["progress"] if moments else -1
        if "failure" in self.state or not any(last < due <= progress for due in MOMENTS):
            return
        try:
            layers = self._measure(restructurable(network).eval())  # its own modes stay as they are
            self.state = self.state | {
                "moments": [*moments, {"progress": progress, "layers": layers}]
            }
        except Exception as error:  # a side measurement must not cost the user a run
            self.state = self.state | {"failure": first_line(error)}

    def _measure(self, network: nn.Module) -> list[dict[str, Any]]:
        device = next(network.parameters()).device
        if self._layers is None:
            layers = survey(network, self._blueprint, device).layers
            narrow = [layer for layer in layers if layer.channels <= MOST_CHANNELS]
            self._layers = narrow[:: max(1, math.ceil(len(narrow) / MOST_LAYERS))]
        preprocessing = self._blueprint.preprocessing
        inputs = [preprocessing.batch(self._images).to(device)]
        found = correlate(network, preprocessing, self._layers, inputs)
        return [asdict(one.figures()) for one in found]
