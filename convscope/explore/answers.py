"""What a network's output says: its classes, or its boxes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from convscope.blocks.detect import Predictions
from convscope.data.drawing import class_colour
from convscope.model import Model, first_output
from convscope.tasks.detection.decoding import CONFIDENCE
from convscope.tasks.detection.detecting import detections_of

MOST_ANSWERS = 10


@dataclass(frozen=True)
class Answer:
    target: int  # its place in the flattened logits
    label: str
    box: list[float] | None = None  # left, top, right, bottom, as shares of the input
    colour: str | None = None


@dataclass(frozen=True)
class Reading:
    title: str
    logits: Tensor  # flattened
    probabilities: Tensor  # one for each logit
    answers: list[Answer]
    usual: list[int]  # the targets of the heatmap that is shown first
    usual_label: str


def _read_classes(model: Model, result: Any, chosen: int | None) -> Reading:
    """Keeps a few classes in their own order, so that bars do not swap places. Ranks many."""
    logits = first_output(result).flatten()
    probabilities = logits.detach().softmax(0).nan_to_num()
    labels = model.labels
    if len(logits) != len(labels):
        return Reading("No classifier yet", logits, probabilities, [], [], "")
    ranked = probabilities.argsort(descending=True, stable=True)[:MOST_ANSWERS].tolist()
    listed = sorted(ranked) if len(labels) <= MOST_ANSWERS else ranked
    if chosen is not None and chosen < len(labels) and chosen not in listed:
        listed = [*listed[:-1], chosen]
    answers = [Answer(index, labels[index]) for index in listed]
    return Reading("Classes", logits, probabilities, answers, ranked[:1], labels[ranked[0]])


def _read_boxes(model: Model, result: Any, chosen: int | None) -> Reading:
    predicted = Predictions(*result)
    _, height, width = model.blueprint.shape
    answers = [
        Answer(
            one.cell * len(model.labels) + one.index,
            one.label,
            np.divide(one.box, (width, height) * 2).round(4).tolist(),
            class_colour(one.index),
        )
        for one in detections_of(model, predicted, (width, height), CONFIDENCE)[:MOST_ANSWERS]
    ]
    logits = predicted.logits.flatten()
    probabilities = torch.sigmoid(logits.detach()).nan_to_num()
    title = "Boxes" if answers else "No boxes"
    return Reading(title, logits, probabilities, answers, [a.target for a in answers], "all boxes")


READERS: dict[str, Callable[[Model, Any, int | None], Reading]] = {
    "classification": _read_classes,
    "detection": _read_boxes,
}
