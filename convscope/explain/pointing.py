"""The pointing game: whether a heatmap's peak lies on the object."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from convscope.data.dataset import Split
from convscope.explain.explainer import Explainer
from convscope.explain.methods import Method
from convscope.explain.progress import Progress, shared, silent
from convscope.model import Model


@dataclass(frozen=True)
class Pointing:
    hits: float  # the share of images whose map peaks in the object's box
    chance: float  # what a random point would score
    centre: float  # what the image's centre would score
    images: int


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


def peak(values: np.ndarray) -> tuple[float, float]:
    """Across and down, from 0 to 1. An enlarged map is flat at its top, so the middle is taken."""
    rows, columns = np.nonzero(values >= values.max() - 1e-6)
    return (columns.mean() + 0.5) / values.shape[1], (rows.mean() + 0.5) / values.shape[0]


def _inside(box: np.ndarray, x: float, y: float) -> bool:
    return bool(box[0] <= x <= box[2] and box[1] <= y <= box[3])
