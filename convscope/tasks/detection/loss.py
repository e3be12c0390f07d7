"""A detector's loss: class scores, the overlap of boxes, and the distribution of their sides."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import complete_box_iou_loss

from convscope.blocks.detect import Predictions
from convscope.data.objects import NO_CLASS
from convscope.tasks.detection.assignment import assign, paired_iou
from convscope.tasks.detection.collation import Batch

SCORE_WEIGHT, BOX_WEIGHT, SIDE_WEIGHT = 0.5, 7.5, 1.5  # as YOLOv8 sets them
LEAST_SIZE = (0, 0, 1e-3, 1e-3)  # a box that has shrunk to a point has no proportions


class Terms(NamedTuple):
    scores: Tensor
    boxes: Tensor
    sides: Tensor
    overlap: Tensor  # the mean IoU of the cells that have an object; not a loss


def detection_loss(result: Sequence[Tensor], batch: Batch) -> tuple[Tensor, Tensor]:
    terms = loss_terms(Predictions(*result), batch)
    total = SCORE_WEIGHT * terms.scores + BOX_WEIGHT * terms.boxes + SIDE_WEIGHT * terms.sides
    return total, terms.overlap


def loss_terms(predicted: Predictions, batch: Batch) -> Terms:
    grid = predicted.cells[0]
    logits = predicted.logits
    reach = predicted.sides.shape[3] - 1
    classes = batch.classes.masked_fill(batch.crowds, NO_CLASS)
    images, cells, objects, quality = assign(
        predicted.boxes, logits.detach().sigmoid(), grid, classes, batch.boxes, reach
    )
    total = quality.sum().clamp_min(1)
    wanted = torch.zeros_like(logits)
    wanted[images, cells, classes[images, objects]] = quality
    weights = _score_weights(wanted, grid, batch)
    scores = F.binary_cross_entropy_with_logits(logits, wanted, weights, reduction="sum")

    boxes, truths = predicted.boxes[images, cells], batch.boxes[images, objects]
    height, width = batch.images.shape[2:]
    pixels = boxes.new_tensor([width, height] * 2)  # CIoU measures distances and proportions
    misfit = complete_box_iou_loss(boxes * pixels + boxes.new_tensor(LEAST_SIZE), truths * pixels)

    centres = grid[cells, :2]
    sizes = grid[cells, 2:].repeat(1, 2)
    distances = torch.cat([centres - truths[:, :2], truths[:, 2:] - centres], dim=1) / sizes
    spread = distribution_focal_loss(predicted.sides[images, cells], distances).mean(1)
    overlap = paired_iou(boxes.detach(), truths).sum() / max(1, len(cells))
    return Terms(
        scores / total, (misfit * quality).sum() / total, (spread * quality).sum() / total, overlap
    )


def _score_weights(wanted: Tensor, grid: Tensor, batch: Batch) -> Tensor | None:
    """Zero for a crowd's class in the cells within it, which are neither object nor background."""
    if not batch.crowds.any():
        return None
    boxes = batch.boxes[batch.crowds][:, None]
    inside = ((grid[:, :2] >= boxes[..., :2]) & (grid[:, :2] <= boxes[..., 2:])).all(2)
    crowds, cells = inside.nonzero(as_tuple=True)
    images = batch.crowds.nonzero()[crowds, 0]
    weights = torch.ones_like(wanted)
    weights[images, cells, batch.classes[batch.crowds][crowds]] = 0
    return weights.masked_fill(wanted > 0, 1)


def distribution_focal_loss(logits: Tensor, distances: Tensor) -> Tensor:
    """Cross-entropy against the two bins around each distance, weighted by their nearness."""
    bins = torch.arange(logits.shape[-1], device=logits.device)
    shares = (1 - (distances.clamp(0, len(bins) - 1)[..., None] - bins).abs()).clamp_min(0)
    return -(shares * logits.log_softmax(-1)).sum(-1)
