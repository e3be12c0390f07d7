"""Predicting, evaluating and reviewing with a detector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from convscope.blocks.detect import Predictions
from convscope.data.dataset import Split
from convscope.data.objects import NO_CLASS
from convscope.errors import InputError
from convscope.model import Model
from convscope.progress import Progress
from convscope.tasks.detection.collation import Batch
from convscope.tasks.detection.decoding import CONFIDENCE, Found
from convscope.tasks.detection.detecting import detections_of
from convscope.tasks.detection.loss import detection_loss
from convscope.tasks.detection.metrics import MATCHING_IOU, detection_scores, overlaps
from convscope.tasks.detection.review import DetectionReview
from convscope.tasks.detection.task import objects_by_image
from convscope.tasks.inference import Answer, Decoder, Suspect

Outcome = tuple[Found, np.ndarray]  # an image's boxes, and its objects
TOUCHING_IOU = 0.2  # a box that overlaps an object by more is a poor fit, and no new object


class DetectorInference:
    columns = ("label", "probability", "box")

    def decoder(self, model: Model, top: int | None, confidence: float | None) -> Decoder:
        least = CONFIDENCE if confidence is None else confidence
        if not 0 < least < 1:
            raise InputError(f"The confidence must lie between 0 and 1, and {least:g} does not.")

        def decode(output: Any, sizes: Sequence[tuple[int, int]]) -> list[list[Answer]]:
            answers = []
            for row, size in enumerate(sizes):
                own = Predictions(*(tensor[row : row + 1] for tensor in output))
                found = detections_of(model, own, size, least)[:top]
                answers.append([Answer(one.label, one.probability, one.box) for one in found])
            return answers

        return decode

    def renumbered(self, split: Split, numbers: np.ndarray) -> Split:
        """An image stays in use without the objects of other classes."""
        objects = np.array(split.objects)
        classes = objects[..., 0].astype(int)
        objects[..., 0] = np.where(classes == NO_CLASS, NO_CLASS, numbers[classes])
        return replace(split, labels=np.zeros(len(split), int), objects=objects)

    def outcomes(self, model: Model, split: Split) -> list[Outcome]:
        review = DetectionReview.of(model, split)
        return list(zip(review.found, review.truths, strict=True))

    def score(self, outcomes: Sequence[Outcome]) -> float:
        return detection_scores(*zip(*outcomes, strict=True))["map50"]

    def loss(self, output: Any, images: Tensor, split: Split) -> Tensor:
        return detection_loss(output, Batch.of(images, objects_by_image(split)))[0]

    def review(self, model: Model, split: Split, progress: Progress) -> DetectionReview:
        return DetectionReview.of(model, split, progress)

    def suspects(self, model: Model, split: Split, progress: Progress) -> list[Suspect]:
        review = DetectionReview.of(model, split, progress)
        surest = (next(_disputes(review, row), None) for row in range(len(split)))
        return sorted(filter(None, surest), key=lambda suspect: -suspect.suspicion)


INFERENCE = DetectorInference()


def _disputes(review: DetectionReview, row: int) -> Iterator[Suspect]:
    """An image's confident boxes that lie on no object, or on one of another class."""
    found = review.found[row]
    truths = review.truths[row]
    sure = [values[found.scores > CONFIDENCE].numpy() for values in found[:3]]
    for box, score, kind, overlap in zip(*sure, overlaps(sure[0], truths), strict=True):
        name = review.classes[kind]
        if overlap.max(initial=0) < TOUCHING_IOU:
            reason = f"{name} without a box"
        elif overlap.max() >= MATCHING_IOU and kind not in truths[overlap >= TOUCHING_IOU, 0]:
            label = review.classes[int(truths[overlap.argmax(), 0])]
            # Where a surer box has the labelled class, the detector agrees with the label.
            surer = sure[0][sure[1] > score]
            if overlaps(surer, truths)[:, overlap.argmax()].max(initial=0) >= MATCHING_IOU:
                continue
            reason = f"labelled {label}, looks like {name}"
        else:
            continue
        yield Suspect(row, float(score), reason, box=tuple(box.tolist()))
