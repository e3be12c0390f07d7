"""A layer's channels, one by one: their maps, their groups, and what excites them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from PIL import Image
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.explain.features.redundancy import Correlations, model_batches, visit_maps
from convscope.explain.probing.layers import MapLayer, survey_of
from convscope.model import Model
from convscope.progress import Progress, silent

LARGEST_TILE = 56


@dataclass(frozen=True)
class Groups:
    twins: list[list[int]]  # largest first; each channel is a near twin of another in its group
    single: list[int]
    dead: list[int]


class FeatureMaps:
    """One layer's maps of one image, C × H × W."""

    def __init__(self, layer: MapLayer, maps: Tensor) -> None:
        self.layer = layer
        self.maps = maps

    @property
    def sides(self) -> tuple[int, ...]:
        """The layer's, less any letterbox margins."""
        return tuple(self.maps.shape[1:])

    @cached_property
    def correlations(self) -> Correlations:
        correlations = Correlations(self.layer)
        correlations.add(self.maps[None])
        return correlations

    @cached_property
    def order(self) -> list[int]:
        """The channels, with similar ones next to each other."""
        if self.layer.channels == 1:
            return [0]
        distances = squareform(1 - self.correlations.similarity.numpy(), checks=False)
        return leaves_list(linkage(distances, "average")).tolist()

    def groups(self, threshold: float) -> Groups:
        _, numbers = connected_components(self.correlations.twins(threshold).numpy())
        members: dict[int, list[int]] = {}
        for channel in self.order:
            members.setdefault(numbers[channel], []).append(channel)
        live = self.correlations.live.tolist()
        alone = [group[0] for group in members.values() if len(group) == 1]
        return Groups(
            sorted((group for group in members.values() if group[1:]), key=len, reverse=True),
            [channel for channel in alone if live[channel]],
            sorted(channel for channel in alone if not live[channel]),
        )

    def nearest(self, channel: int, count: int) -> list[tuple[int, float]]:
        """Returns the most similar live channels, each with its signed correlation."""
        similarity = self.correlations.similarity[channel]
        signed = self.correlations.matrix
        ranked = similarity.argsort(descending=True)[:count].tolist()
        return [(other, signed[channel, other].item()) for other in ranked if similarity[other]]

    def tiles(self) -> np.ndarray:
        """Returns each map from 0 to 1, and no larger than is worth drawing."""
        shrink = min(1, LARGEST_TILE / max(self.sides))
        height, width = (max(1, round(side * shrink)) for side in self.sides)
        return _normalised(F.adaptive_avg_pool2d(self.maps, (height, width))).numpy()


@dataclass(frozen=True)
class ImageMaps:
    """Every layer's maps of one image."""

    by_layer: dict[str, FeatureMaps]

    @property
    def nbytes(self) -> int:
        """Counts the maps, and the two matrices that each layer keeps once it is measured."""
        return sum(one.maps.nbytes + 8 * one.layer.channels**2 for one in self.by_layer.values())


def feature_maps(model: Model, image: Image.Image) -> ImageMaps:
    """Runs the network on an image. A letterbox's margins are cut off the maps."""
    found: dict[str, FeatureMaps] = {}

    def keep(layer: MapLayer, maps: Tensor, counted: Tensor | None) -> None:
        own = maps[0]
        if counted is not None:
            own = own[:, counted[0].any(1)][:, :, counted[0].any(0)]
        found[layer.name] = FeatureMaps(layer, own.clone())

    inputs = [model.preprocessing.tensor(image)]
    visit_maps(model.module, model.preprocessing, survey_of(model).layers, inputs, keep)
    return ImageMaps(found)


def mean_activations(
    model: Model, layer: MapLayer, images: np.ndarray, progress: Progress = silent
) -> Tensor:
    """Returns each channel's mean on each image, N × C, without a letterbox's margins."""
    means: list[Tensor] = []

    def keep(_: MapLayer, maps: Tensor, counted: Tensor | None) -> None:
        weights = torch.ones_like(maps[:, 0]) if counted is None else counted.float()
        means.append(torch.einsum("nchw,nhw->nc", maps, weights) / weights.sum((1, 2))[:, None])

    inputs = model_batches(model, images, progress)
    visit_maps(model.module, model.preprocessing, [layer], inputs, keep)
    return torch.cat(means)


def first_filters(model: Model) -> np.ndarray:
    """Returns the first convolution's filters as RGB tiles, N × H × W × 3. Mid-grey is zero."""
    model.blueprint.require_float("looked into")
    first = next((m for m in model.module.modules() if isinstance(m, nn.Conv2d)), None)
    if first is None:
        return np.empty((0, 1, 1, 3), np.uint8)
    weight = first.weight if first.weight.shape[1] == 3 else first.weight.mean(1, keepdim=True)
    scaled = weight / weight.abs().amax((1, 2, 3), keepdim=True).clamp(1e-12)
    return ((scaled + 1) * 127.5).round().byte().expand(-1, 3, -1, -1).permute(0, 2, 3, 1).numpy()


def _normalised(maps: Tensor) -> Tensor:
    raised = maps - maps.amin((1, 2), keepdim=True)
    return (raised / raised.amax((1, 2), keepdim=True)).nan_to_num()
