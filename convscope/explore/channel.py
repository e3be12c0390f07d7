"""What one channel responds to: the patches that excite it most, and a synthesised image."""

import time
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch

from convscope.data.preprocessing import to_image
from convscope.explain.memory import batch_size
from convscope.explain.probing.folding import folded_network
from convscope.explain.probing.photos import photo_batch
from convscope.explore.encoding import data_url
from convscope.explore.links import receptive_field
from convscope.explore.plan import IMAGE, plan_of
from convscope.explore.recording import output_of
from convscope.explore.synthesis import Synthesis
from convscope.model import Model

PATCHES = 8
LARGEST_PATCH = 112
MOST_PIXELS = 2**21  # that the search runs through the network


class ChannelStudy:
    """Slow work, done a little at a time. It does not keep the model in memory between times."""

    def __init__(self, model: Model, name: str, channel: int, images: np.ndarray | None) -> None:
        """Searches `images`, or else parts of the sample photos."""
        _, height, width = model.blueprint.shape
        self._among = "parts of the sample photos" if images is None else "validation images"
        count = max(PATCHES, MOST_PIXELS // (height * width))
        self._images = _photo_parts()[:count] if images is None else images[:count].copy()
        self._layer = plan_of(model).layers[name]
        self._channel = channel
        self._peaks: list[tuple[float, int]] = []  # each image's highest value, and its cell
        self._patches: list[str] | None = None
        self._synthesis = Synthesis(model, self._layer, channel)

    def advance(self, model: Model, seconds: float) -> dict[str, Any]:
        """Works for about so long, and returns what there is to show."""
        deadline = time.monotonic() + seconds
        while self._synthesis.progress < 1 and time.monotonic() < deadline:
            if self._patches is None:
                self._search(model)
            else:
                self._synthesis.step(model)
        return {
            "patches": self._patches,
            "among": f"{len(self._images)} {self._among}",
            "synthesised": data_url(self._synthesis.image),
            "progress": self._synthesis.progress,
        }

    def _search(self, model: Model) -> None:
        images = self._images[len(self._peaks) :][: batch_size(model)]
        with torch.no_grad():
            batch = model.preprocessing.batch(images)
            output = output_of(folded_network(model), batch, self._layer.name)
        values, cells = self._layer.as_maps(output)[:, self._channel].flatten(1).max(1)
        self._peaks += zip(values.tolist(), cells.tolist(), strict=True)
        if len(self._peaks) == len(self._images):
            ranked = sorted(range(len(self._peaks)), key=self._peaks.__getitem__, reverse=True)
            best = (index for index in ranked[:PATCHES] if self._peaks[index][0] != 0)
            self._patches = [self._patch(model, index) for index in best]

    def _patch(self, model: Model, index: int) -> str:
        """Cuts the receptive field of an image's highest cell out of that image."""
        cell = divmod(self._peaks[index][1], self._layer.sides[1])
        field = receptive_field(plan_of(model).links, self._layer.name, *cell)
        top, bottom, left, right = field[IMAGE]
        pixels = model.preprocessing.pixels(to_image(self._images[index]))
        patch = to_image(pixels[top : bottom + 1, left : right + 1])
        patch.thumbnail((LARGEST_PATCH, LARGEST_PATCH))
        return data_url(patch)


@cache
def _photo_parts() -> np.ndarray:
    """Returns the sample photos at half size, and the four quarters of each."""
    photos = photo_batch()
    side = photos.shape[1] // 2
    halved = [np.asarray(to_image(photo).reduce(2)) for photo in photos]
    quarters = (photos[:, y : y + side, x : x + side] for y, x in product((0, side), repeat=2))
    return np.concatenate([halved, *quarters])
