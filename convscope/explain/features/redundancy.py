"""How much a layer's channels repeat one another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.explain.memory import batch_size, cached_batch_size
from convscope.explain.probing.layers import MapLayer, survey_of, watching
from convscope.explain.probing.margins import image_cells, image_pixels
from convscope.model import Model
from convscope.progress import Progress, shared, silent

THRESHOLD = 0.8
IMAGES = 256
DEAD = 1e-5  # a channel's deviation, as a share of the size of the layer's values
DEFINITIONS = {
    "Similarity": "The absolute correlation of two channels, over every cell of every image. A "
    "scaled, shifted or inverted copy has 1.",
    "Near twins": "The share of all channels whose similarity to another reaches the threshold.",
    "Nearest correlation": "Each live channel's highest similarity to another, averaged.",
    "Effective rank": "How many unrelated channels would vary as widely as the live ones do: the "
    "exponential of the entropy of their correlation matrix's eigenvalues.",
    "Dead channels": "Those that give one value everywhere. They are nobody's twin.",
}


@dataclass(frozen=True)
class Redundancy:
    """One layer's figures. `DEFINITIONS` says what they mean."""

    layer: str
    channels: int
    twin_share: float
    nearest_correlation: float
    effective_rank: float
    dead_channels: int


class Correlations:
    """Running moments of a layer's channels. Read the results once all maps have been added."""

    def __init__(self, layer: MapLayer) -> None:
        self.layer = layer
        self.count = 0
        self.mean = torch.zeros(layer.channels, dtype=torch.float64)
        self._scatter = torch.zeros(layer.channels, layer.channels)

    def add(self, maps: Tensor, counted: Tensor | None = None) -> None:
        """Merges in a batch, N × C × H × W, by Chan's update, which loses no precision.

        `counted`, N × H × W, marks the cells to use. By default all are.
        """
        grid = maps.permute(0, 2, 3, 1).float()
        cells = grid.flatten(0, 2) if counted is None else grid[counted]
        centred = cells - cells[0]  # so that a constant channel is exactly zero
        offset = centred.mean(0)
        centred -= offset
        shift = (cells[0] + offset).cpu() - self.mean
        total = self.count + len(cells)
        self._scatter += (centred.T @ centred).cpu()
        self._scatter.addr_(shift.float(), shift.float(), alpha=self.count * len(cells) / total)
        self.mean += shift * len(cells) / total
        self.count = total

    @cached_property
    def deviation(self) -> Tensor:
        return (self._scatter.diagonal() / self.count).sqrt().nan_to_num(0, 0)

    @cached_property
    def live(self) -> Tensor:
        return self.deviation > DEAD * (self.deviation + self.mean.abs().nan_to_num(0, 0)).max()

    @property
    def matrix(self) -> Tensor:
        """Signed correlations, with zeros for dead channels."""
        scale = torch.where(self.live, 1 / (self.deviation * self.count**0.5), 0)
        return (self._scatter * scale * scale[:, None]).nan_to_num_().clamp_(-1, 1)

    @cached_property
    def similarity(self) -> Tensor:
        """Absolute correlations. The diagonal is zero, since a channel is not its own twin."""
        return self.matrix.abs_().fill_diagonal_(0)

    @cached_property
    def nearest(self) -> Tensor:
        return self.similarity.amax(1)

    @cached_property
    def effective_rank(self) -> float:
        if not self.live.any():
            return 0
        spectrum = torch.linalg.eigvalsh(self.matrix[self.live][:, self.live]).clamp(0)
        return torch.special.entr(spectrum / spectrum.sum()).sum().exp().item()

    def twins(self, threshold: float) -> Tensor:
        """Marks which pairs of channels are near twins."""
        return _reaches(self.similarity, threshold)

    def figures(self, threshold: float = THRESHOLD) -> Redundancy:
        return Redundancy(
            self.layer.name,
            self.layer.channels,
            twin_share(self.nearest, threshold),
            self.nearest[self.live].mean().nan_to_num().item(),
            self.effective_rank,
            int((~self.live).sum()),
        )


def twin_share(nearest: Tensor, threshold: float) -> float:
    """Returns the share of twins. `nearest` is each channel's highest similarity to another."""
    return int(_reaches(nearest, threshold).sum()) / len(nearest)


def _reaches(similarity: Tensor, threshold: float) -> Tensor:
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold must be above 0 and at most 1, not {threshold:g}.")
    return similarity >= threshold * (1 - 1e-5)  # exact copies reach 1 despite rounding


def batches(
    images: np.ndarray, preprocessing: Preprocessing, progress: Progress = silent, size: int = 0
) -> Iterator[Tensor]:
    """Yields a data set's images as the network takes them, a few at a time."""
    size = size or cached_batch_size(preprocessing)
    for start, _ in shared(progress, range(0, len(images), size)):
        batch = preprocessing.batch(images[start : start + size])
        yield batch.contiguous(memory_format=torch.channels_last)


def model_batches(
    model: Model, images: np.ndarray, progress: Progress = silent
) -> Iterator[Tensor]:
    """Yields batches that are small enough for this model's largest layer."""
    return batches(images, model.preprocessing, progress, batch_size(model))


def visit_maps(
    network: nn.Module,
    preprocessing: Preprocessing,
    layers: Sequence[MapLayer],
    inputs: Iterable[Tensor],
    see: Callable[[MapLayer, Tensor, Tensor | None], object],
) -> None:
    """Shows `see` each layer's maps of each batch. If it is letterboxed, `see` also gets the
    cells that are not margin."""
    pixels = None

    def show(layer: MapLayer, maps: Tensor) -> None:
        see(layer, maps, None if pixels is None else image_cells(pixels, layer.sides))

    watched = watching(network, layers, show)
    with torch.no_grad():
        for batch in inputs:
            pixels = image_pixels(batch, preprocessing)
            watched(batch)


def correlate(
    network: nn.Module,
    preprocessing: Preprocessing,
    layers: Sequence[MapLayer],
    inputs: Iterable[Tensor],
) -> list[Correlations]:
    """Measures the layers' correlations. Memory does not grow with the number of images."""
    found = {layer: Correlations(layer) for layer in layers}
    visit_maps(network, preprocessing, layers, inputs, lambda layer, *seen: found[layer].add(*seen))
    return list(found.values())


def correlations_of(
    model: Model, images: np.ndarray, progress: Progress = silent, layers: Sequence[MapLayer] = ()
) -> list[Correlations]:
    """Measures a model's layers, by default all, over uint8 images, N × H × W × C."""
    inputs = model_batches(model, images, progress)
    return correlate(model.module, model.preprocessing, layers or survey_of(model).layers, inputs)
