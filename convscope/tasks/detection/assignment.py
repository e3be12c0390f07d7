"""Task-aligned assignment: each object is taught to the cells that already suit it best.

Feng et al., "TOOD: Task-aligned One-stage Object Detection", 2021.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

CELLS_AN_OBJECT = 10
SCORE_POWER, OVERLAP_POWER = 0.5, 6  # as YOLOv8 sets them
TINY = 1e-30


class Assignment(NamedTuple):
    """One entry for each cell that has an object."""

    images: Tensor
    cells: Tensor
    objects: Tensor
    quality: Tensor  # the score that the cell should give, from 0 to 1


@torch.no_grad()
def assign(
    boxes: Tensor,
    scores: Tensor,
    cells: Tensor,
    classes: Tensor,
    truths: Tensor,
    reach: float = math.inf,
) -> Assignment:
    """`boxes` and `scores` are the predictions, images × cells × …, and `cells` their places.

    `classes` and `truths` are images × objects × …, with class -1 in unused rows. Only pairs of an
    object and a cell within it are ever looked at. A cell can put a side `reach` cells away.
    """
    within = _candidates(cells, truths, reach) & (classes >= 0)[..., None]
    pairs = images, objects, places = within.nonzero(as_tuple=True)
    overlap = paired_iou(boxes[images, places], truths[images, objects])
    score = scores[images, places, classes[images, objects]]
    alignment = (score**SCORE_POWER * overlap**OVERLAP_POWER).clamp_min(TINY)

    table = alignment.new_zeros(within.shape).index_put_(pairs, alignment)
    best = table.topk(min(CELLS_AN_OBJECT, len(cells)), dim=2).indices
    chosen = torch.zeros_like(within).scatter_(2, best, True)[pairs]
    images, objects, places, overlap, alignment = (v[chosen] for v in (*pairs, overlap, alignment))

    # A cell that several objects want goes to the one that its box overlaps most.
    rank = overlap.argsort(stable=True).argsort()
    kept = rank == _group_maximum(rank, images * len(cells) + places)
    images, objects, places, overlap, alignment = (
        v[kept] for v in (images, objects, places, overlap, alignment)
    )
    # An object's best-aligned cell should score the best overlap that any of its cells reaches.
    owner = images * classes.shape[1] + objects
    quality = alignment / _group_maximum(alignment, owner) * _group_maximum(overlap, owner)
    return Assignment(images, places, objects, quality)


def paired_iou(first: Tensor, second: Tensor) -> Tensor:
    """Row with row, where torchvision's `box_iou` gives every row with every row."""
    shared = first[:, 2:].minimum(second[:, 2:]) - first[:, :2].maximum(second[:, :2])
    common = shared.clamp_min(0).prod(1)
    areas = (first[:, 2:] - first[:, :2]).prod(1) + (second[:, 2:] - second[:, :2]).prod(1)
    return common / (areas - common).clamp_min(TINY)


def _candidates(cells: Tensor, truths: Tensor, reach: float) -> Tensor:
    """The cells within each object that can reach all its sides, or if none can, all within it.

    A fine map that has learned on small images would otherwise keep the objects that outgrow it,
    since its clipped boxes beat those of coarse maps that have never been given any.
    """
    middles = (truths[..., :2] + truths[..., 2:]) / 2
    # An object counts as at least one cell of the finest map, or a small one might get none.
    halves = (truths[..., 2:] - middles).maximum(cells[:, 2:].amin(0) * 0.501)
    within = able = torch.tensor(True, device=cells.device)
    for axis in (0, 1):
        offsets = (cells[:, axis] - middles[..., axis, None]).abs_()
        half = halves[..., axis, None]
        within = within & (offsets < half)
        able = able & (offsets + half <= reach * cells[:, 2 + axis])
    return torch.where((within & able).any(2, keepdim=True), within & able, within)


def _group_maximum(values: Tensor, groups: Tensor) -> Tensor:
    """For each value, the largest in its group."""
    names, members = groups.unique(return_inverse=True)
    return values.new_zeros(len(names)).scatter_reduce_(0, members, values, "amax")[members]
