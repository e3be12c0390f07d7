"""Mean average precision by COCO's rules, and precision and recall at one confidence.

Difficult objects and crowds need not be found, and a box on one is not counted as wrong. `overlaps`
decides for every score what is on one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from faster_coco_eval import COCO, COCOeval_faster

from convscope.data.objects import CROWD, FLAG, SCORED
from convscope.tasks.detection.decoding import CONFIDENCE, MOST_OBJECTS, Found

MATCHING_IOU = 0.5
IOU_50, IOU_75 = 0, 5  # among COCO's ten thresholds
THRESHOLDS = 10
RECALLS = 101


class Matched(NamedTuple):
    hits: int
    wrong: np.ndarray  # rows of the boxes that find no object, or one already found
    missed: np.ndarray  # rows of the objects that no box finds


def detection_scores(found: Sequence[Found], truths: Sequence[np.ndarray]) -> dict[str, float]:
    """Each image's `truths` are rows as in `Split.objects`, in the same pixels as its boxes."""
    curves = precision_curves(found, truths)
    means = curves.mean((1, 2)) if curves.size else np.zeros(THRESHOLDS)
    matches = (match(*pair) for pair in zip(found, truths, strict=True))
    hits, wrong, missed = np.sum([(m.hits, len(m.wrong), len(m.missed)) for m in matches], axis=0)
    scores = {
        "map50": means[IOU_50],
        "map75": means[IOU_75],
        "map50_95": means.mean(),
        "precision": hits / max(1, hits + wrong),
        "recall": hits / max(1, hits + missed),
    }
    return {name: float(value) for name, value in scores.items()}


def precision_curves(found: Sequence[Found], truths: Sequence[np.ndarray]) -> np.ndarray:
    """Precision by threshold of IoU, by recall, and by class that has an object to find."""
    every = np.concatenate(truths)
    classes = np.unique(every[every[:, FLAG] == SCORED, 0]).astype(int).tolist()
    if not classes or not any(len(own.boxes) for own in found):
        return np.zeros((THRESHOLDS, RECALLS, len(classes)))
    evaluation = _Evaluation(found, truths, classes)
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][..., 0, 0]


def overlaps(boxes: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """Boxes × objects: their IoU, or for a crowd, as in COCO, the share of the box within it."""
    first = boxes[:, None].astype(float)
    second = truths[:, 1:5].astype(float)
    sides = np.minimum(first[..., 2:], second[:, 2:]) - np.maximum(first[..., :2], second[:, :2])
    common = sides.clip(0).prod(2)
    whole = np.where(truths[:, FLAG] == CROWD, _area(first), _area(first) + _area(second) - common)
    return common / whole.clip(np.finfo(float).tiny)


def match(found: Found, truths: np.ndarray) -> Matched:
    """Each confident box in turn takes the free object of its class that it overlaps most."""
    sure = found.scores > CONFIDENCE
    table = overlaps(found.boxes[sure].numpy(), truths)
    table *= found.classes[sure].numpy()[:, None] == truths[:, 0]
    unscored = truths[:, FLAG] != SCORED
    free = ~unscored
    hits = 0
    wrong = []
    for position, row in enumerate(table):
        if (row * free).max(initial=0) >= MATCHING_IOU:
            free[(row * free).argmax()] = False
            hits += 1
        elif (row * unscored).max(initial=0) < MATCHING_IOU:
            wrong.append(position)
    return Matched(hits, np.array(wrong, int), np.flatnonzero(free))


class _Evaluation(COCOeval_faster):
    """COCO's evaluation with our `overlaps`, since COCO knows crowds and no difficult objects."""

    def __init__(
        self, found: Sequence[Found], truths: Sequence[np.ndarray], classes: Sequence[int]
    ) -> None:
        wanted = [
            _annotation(image, kind, box) | {"iscrowd": int(flag != SCORED)}
            for image, own in enumerate(truths)
            for kind, *box, flag in own.tolist()
        ]
        given = [
            _annotation(image, kind, box) | {"score": score}
            for image, own in enumerate(found)
            for box, score, kind in zip(*(values.tolist() for values in own[:3]), strict=True)
        ]
        sets = (_as_coco(rows, len(truths), classes) for rows in (wanted, given))
        super().__init__(*sets, "bbox", print_function=lambda *_: None)
        self.params.maxDets = [MOST_OBJECTS]
        self.found = found
        self.truths = truths

    def computeIoU(self, image: int, kind: int) -> np.ndarray | list[float]:
        own = self.found[image]
        ranked = torch.argsort(own.scores, descending=True, stable=True)
        boxes = own.boxes[ranked[own.classes[ranked] == kind]].numpy()
        table = overlaps(boxes, self.truths[image][self.truths[image][:, 0] == kind])
        return table if table.size else []


def _area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).prod(-1)


def _annotation(image: int, kind: float, box: Sequence[float]) -> dict[str, Any]:
    width, height = box[2] - box[0], box[3] - box[1]
    return {
        "image_id": image,
        "category_id": int(kind),
        "iscrowd": 0,
        "bbox": [box[0], box[1], width, height],
        "area": width * height,
    }


def _as_coco(rows: list[dict[str, Any]], images: int, classes: Sequence[int]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(images)],
        "categories": [{"id": kind} for kind in classes],
        "annotations": [row | {"id": number} for number, row in enumerate(rows, 1)],
    }
    coco.createIndex()
    return coco
