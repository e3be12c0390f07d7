"""From a prediction for every cell to the objects in an image."""

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import batched_nms

from convscope.data.letterbox import letterbox_place

CONFIDENCE = 0.5
SUPPRESSION_IOU = 0.6
MOST_CANDIDATES, MOST_OBJECTS = 3000, 300


class Found(NamedTuple):
    """The objects in one image, the surest first."""

    boxes: Tensor  # left, top, right, bottom
    scores: Tensor
    classes: Tensor
    cells: Tensor  # the row of the network's output that each came from


def select(boxes: Tensor, logits: Tensor, confidence: float = CONFIDENCE) -> Found:
    """Of one image's boxes of a class that overlap much, keeps the surest."""
    scores, pairs = logits.sigmoid().flatten().topk(min(MOST_CANDIDATES, logits.numel()))
    scores, pairs = scores[scores > confidence], pairs[scores > confidence]
    cells = pairs // logits.shape[1]
    classes = pairs % logits.shape[1]
    kept = batched_nms(boxes[cells], scores, classes, SUPPRESSION_IOU)[:MOST_OBJECTS]
    return Found(boxes[cells[kept]], scores[kept], classes[kept], cells[kept])


def in_image(boxes: Tensor, width: int, height: int, shape: tuple[int, int, int]) -> Tensor:
    """A network's boxes in pixels of the image that was letterboxed into `shape` for it."""
    left, top, across, down = letterbox_place(width, height, shape)
    pixels = boxes * torch.tensor([shape[2], shape[1]] * 2) - torch.tensor([left, top] * 2)
    shares = (pixels / torch.tensor([across, down] * 2)).clamp(0, 1)
    return shares * torch.tensor([width, height] * 2)
