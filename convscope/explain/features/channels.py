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

from convscope.explain.features.redundancy import Correlations, batches
from convscope.explain.probing.layers import MapLayer, survey_of, watching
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
        self.layer, self.maps = layer, maps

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
        """The most similar live channels, each with its signed correlation."""
        similarity, signed = self.correlations.similarity[channel], self.correlations.matrix
        ranked = similarity.argsort(descending=True)[:count].tolist()
        return [(other, signed[channel, other].item()) for other in ranked if similarity[other]]

    def tiles(self) -> np.ndarray:
        """Each map from 0 to 1, and no larger than is worth drawing."""
        shrink = min(1, LARGEST_TILE / max(self.layer.sides))
        height, width = (max(1, round(side * shrink)) for side in self.layer.sides)
        return _spread(F.adaptive_avg_pool2d(self.maps, (height, width))).numpy()


def feature_maps(model: Model, image: Image.Image) -> dict[str, FeatureMaps]:
    """Of every layer, by name."""
    found: dict[str, FeatureMaps] = {}

    def keep(layer: MapLayer, maps: Tensor) -> None:
        found[layer.name] = FeatureMaps(layer, maps[0].clone())

    watching(model.module, survey_of(model).layers, keep)(model.preprocessing.tensor(image))
    return found


def excitement(
    model: Model, layer: MapLayer, images: np.ndarray, progress: Progress = silent
) -> Tensor:
    """Each channel's mean on each image, N × C."""
    means: list[Tensor] = []
    watched = watching(model.module, [layer], lambda _, maps: means.append(maps.mean((2, 3))))
    for batch in batches(images, model.preprocessing, progress):
        watched(batch)
    return torch.cat(means)


def first_filters(model: Model) -> np.ndarray:
    """The first convolution's filters as RGB tiles, N × H × W × 3. Mid-grey is a weight of zero."""
    model.blueprint.require_float("looked into")
    first = next((m for m in model.module.modules() if isinstance(m, nn.Conv2d)), None)
    if first is None:
        return np.empty((0, 1, 1, 3), np.uint8)
    weight = first.weight if first.weight.shape[1] == 3 else first.weight.mean(1, keepdim=True)
    scaled = weight / weight.abs().amax((1, 2, 3), keepdim=True).clamp(1e-12)
    return ((scaled + 1) * 127.5).round().byte().expand(-1, 3, -1, -1).permute(0, 2, 3, 1).numpy()


def _spread(maps: Tensor) -> Tensor:
    raised = maps - maps.amin((1, 2), keepdim=True)
    return (raised / raised.amax((1, 2), keepdim=True)).nan_to_num()
