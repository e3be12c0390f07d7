"""Mean average precision by COCO's rules, and precision and recall at one confidence."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from faster_coco_eval import COCO, COCOeval_faster
from torchvision.ops import box_iou

from convscope.tasks.detection.decoding import CONFIDENCE, MOST_OBJECTS, Found

MATCHING_IOU = 0.5
IOU_50, IOU_75 = 0, 5  # among COCO's ten thresholds


class Matched(NamedTuple):
    hits: int
    wrong: np.ndarray  # rows of the boxes that find no object, or one already found
    missed: np.ndarray  # rows of the objects that no box finds


def detection_scores(found: Sequence[Found], truths: Sequence[np.ndarray]) -> dict[str, float]:
    """Each image's `truths` are rows as in `Split.objects`, in the same pixels as its boxes."""
    precisions = average_precisions(found, truths)
    means = precisions.mean(1) if precisions.size else np.zeros(len(precisions))
    matches = (match(*pair) for pair in zip(found, truths, strict=True))
    hits, wrong, missed = np.sum([(m.hits, len(m.wrong), len(m.missed)) for m in matches], axis=0)
    scores = {
        "map50": means[IOU_50], "map75": means[IOU_75], "map50_95": means.mean(),
        "precision": hits / max(1, hits + wrong), "recall": hits / max(1, hits + missed),
    }  # fmt: skip
    return {name: float(value) for name, value in scores.items()}


def average_precisions(found: Sequence[Found], truths: Sequence[np.ndarray]) -> np.ndarray:
    """Ten thresholds of IoU × the classes that have an object to find."""
    wanted = [
        _annotation(image, kind, box) | {"iscrowd": int(unscored)}
        for image, own in enumerate(truths)
        for kind, *box, unscored in own.tolist()
    ]
    given = [
        _annotation(image, kind, box) | {"score": score}
        for image, own in enumerate(found)
        for box, score, kind in zip(*(values.tolist() for values in own[:3]), strict=True)
    ]
    classes = sorted({row["category_id"] for row in wanted if not row["iscrowd"]})
    if not classes or not given:
        return np.zeros((10, len(classes)))
    sets = (_as_coco(rows, len(truths), classes) for rows in (wanted, given))
    evaluation = COCOeval_faster(*sets, "bbox", print_function=lambda *_: None)
    evaluation.params.maxDets = [MOST_OBJECTS]
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][..., 0, 0].mean(1)


def _annotation(image: int, kind: float, box: Sequence[float]) -> dict[str, Any]:
    width, height = box[2] - box[0], box[3] - box[1]
    return {
        "image_id": image, "category_id": int(kind), "iscrowd": 0,
        "bbox": [box[0], box[1], width, height], "area": width * height,
    }  # fmt: skip


def _as_coco(rows: list[dict[str, Any]], images: int, classes: Sequence[int]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(images)],
        "categories": [{"id": kind} for kind in classes],
        "annotations": [row | {"id": number} for number, row in enumerate(rows, 1)],
    }
    coco.createIndex()
    return coco


def match(found: Found, truths: np.ndarray) -> Matched:
    """Each confident box in turn takes the free object of its class that it overlaps most."""
    sure = found.scores > CONFIDENCE
    overlaps = box_iou(found.boxes[sure], torch.tensor(truths[:, 1:5])).numpy()
    overlaps *= found.classes[sure].numpy()[:, None] == truths[:, 0]
    unscored = truths[:, 5] == 1
    free, hits, wrong = ~unscored, 0, []
    for position, row in enumerate(overlaps):
        if (row * free).max(initial=0) >= MATCHING_IOU:
            free[(row * free).argmax()] = False
            hits += 1
        elif (row * unscored).max(initial=0) < MATCHING_IOU:
            wrong.append(position)
    return Matched(hits, np.array(wrong, int), np.flatnonzero(free))
