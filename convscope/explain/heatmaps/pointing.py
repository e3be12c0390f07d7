"""The pointing game: whether a heatmap's peak lies on the object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import numpy as np

from convscope.data.dataset import Split
from convscope.data.preprocessing import to_image
from convscope.explain.heatmaps.explainer import Explainer, explainer_of
from convscope.explain.heatmaps.explanation import Focus
from convscope.explain.heatmaps.methods import Method
from convscope.model import Model
from convscope.progress import Progress, shared, silent


@dataclass(frozen=True)
class Pointing:
    hits: dict[Method, float]  # the share of objects whose own map peaks in their box
    chance: float  # what a random point would score
    centre: float  # what the image's centre would score
    objects: int


def pointing_game(
    model: Model,
    split: Split,
    methods: Sequence[Method],
    layer: str | None = None,
    most: int | None = None,
    progress: Progress = silent,
) -> Pointing:
    """Plays on the first `most` objects. A blank map is a miss."""
    hits: dict[Method, list[bool]] = {method: [] for method in methods}
    boxes = []
    most = most or len(split)
    rounds = zip(shared(progress, range(most)), islice(_objects(model, split), most), strict=False)
    for (_, part), (explainer, focus, box) in rounds:
        boxes.append(box)
        for method, step in shared(part, methods):
            heatmap = explainer.heatmap(focus, method, layer, step)
            hits[method].append(not heatmap.blank and _inside(box, *peak(heatmap.values)))
    if not boxes:
        return Pointing({}, 0, 0, 0)
    return Pointing(
        {method: fmean(own) for method, own in hits.items()},
        fmean((box[2:] - box[:2]).prod() for box in boxes),
        fmean(_inside(box, 0.5, 0.5) for box in boxes),
        len(boxes),
    )


def peak(values: np.ndarray) -> tuple[float, float]:
    """Locates the peak across and down, from 0 to 1. Of a flat top, the middle is taken."""
    rows, columns = np.nonzero(values >= values.max() - 1e-6)
    return (columns.mean() + 0.5) / values.shape[1], (rows.mean() + 0.5) / values.shape[0]


def _objects(model: Model, split: Split) -> Iterator[tuple[Explainer, Focus, np.ndarray]]:
    """Yields each object with its box, whose edges are from 0 to 1."""
    for example in split.batches(1):
        explainer = explainer_of(model)(model, to_image(example.images[0]))
        for focus, box in explainer.objects(example):
            yield explainer, focus, box / (explainer.image.size * 2)


def _inside(box: np.ndarray, x: float, y: float) -> bool:
    return bool(box[0] <= x <= box[2] and box[1] <= y <= box[3])
