"""The pointing game: whether a heatmap's peak lies on the object."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from convscope.data.dataset import Split
from convscope.data.preprocessing import to_image
from convscope.explain.heatmaps.box_explainer import BoxExplainer, Focus
from convscope.explain.heatmaps.explainer import Explainer
from convscope.explain.heatmaps.methods import Method
from convscope.model import Model
from convscope.progress import Progress, shared, silent


@dataclass(frozen=True)
class Pointing:
    hits: float  # the share of images whose map peaks in the object's box
    chance: float  # what a random point would score
    centre: float  # what the image's centre would score
    images: int


@dataclass(frozen=True)
class BoxPointing:
    hits: dict[Method, float]  # the share of boxes whose own map peaks in them
    chance: float
    boxes: int


def pointing_game(
    model: Model, split: Split, method: Method, layer: str | None, progress: Progress = silent
) -> Pointing:
    """Each map is of the true class. A blank one is a miss."""
    assert split.boxes is not None
    _, height, width, _ = split.images.shape
    boxes = split.boxes / (width, height, width, height)
    hits = []
    for index, part in shared(progress, range(len(split))):
        explainer = Explainer(model, model.preprocessing.batch(split.images[index : index + 1]))
        heatmap = explainer.heatmap(method, layer, int(split.labels[index]), part)
        hits.append(not heatmap.blank and _inside(boxes[index], *peak(heatmap.values)))
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    centre = fmean(_inside(box, 0.5, 0.5) for box in boxes)
    return Pointing(fmean(hits), float(areas.mean()), centre, len(split))


def box_pointing_game(
    model: Model, split: Split, methods: Sequence[Method], most: int, progress: Progress = silent
) -> BoxPointing:
    """On the first `most` boxes that a detector finds, each at its default layer."""
    hits: list[list[bool]] = []
    areas = []
    for index, pixels in enumerate(split.images):
        explainer = BoxExplainer(model, to_image(pixels))
        for number, found in enumerate(explainer.detections()[: most - len(hits)], 1):
            box = np.divide(found.box, explainer.image.size * 2)
            maps = (explainer.heatmap(Focus(box=number), method) for method in methods)
            hits.append([not one.blank and _inside(box, *peak(one.values)) for one in maps])
            areas.append((box[2:] - box[:2]).prod())
            progress(max(len(hits) / most, index / len(split)))
        if len(hits) == most:
            break
        progress(max(len(hits) / most, (index + 1) / len(split)))
    shares = dict(zip(methods, map(fmean, zip(*hits, strict=True)), strict=False))
    return BoxPointing(shares, fmean(areas or [0]), len(hits))


def peak(values: np.ndarray) -> tuple[float, float]:
    """Across and down, from 0 to 1. An enlarged map is flat at its top, so the middle is taken."""
    rows, columns = np.nonzero(values >= values.max() - 1e-6)
    return (columns.mean() + 0.5) / values.shape[1], (rows.mean() + 0.5) / values.shape[0]


def _inside(box: np.ndarray, x: float, y: float) -> bool:
    return bool(box[0] <= x <= box[2] and box[1] <= y <= box[3])
