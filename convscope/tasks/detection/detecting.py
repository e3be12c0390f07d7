"""A trained detector's objects in a user's image."""

from dataclasses import dataclass

import torch
from PIL import Image

from convscope.blocks.detect import Predictions
from convscope.model import Model
from convscope.tasks.detection.decoding import CONFIDENCE, in_image, select


@dataclass(frozen=True)
class Detection:
    label: str
    probability: float
    box: tuple[float, ...]  # left, top, right, bottom, in pixels of the upright image
    index: int  # of the class
    cell: int  # the row of the network's output


def detect(model: Model, image: Image.Image, confidence: float = CONFIDENCE) -> list[Detection]:
    with torch.no_grad():
        predicted = Predictions(*model.module(model.preprocessing.tensor(image)))
    return detections_of(model, predicted, image.size, confidence)


def detections_of(
    model: Model, predicted: Predictions, size: tuple[int, int], confidence: float
) -> list[Detection]:
    """The surest first. `predicted` is for one image, whose width and height were `size`."""
    found = select(predicted.boxes[0].detach(), predicted.logits[0].detach(), confidence)
    boxes = in_image(found.boxes, *size, model.blueprint.shape)
    rows = zip(*(values.tolist() for values in (boxes, *found[1:])), strict=True)
    return [
        Detection(model.labels[index], score, tuple(box), index, cell)
        for box, score, index, cell in rows
        if box[2] > box[0] and box[3] > box[1]  # not wholly in the letterbox's margin
    ]
