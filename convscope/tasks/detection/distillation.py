"""A detector's loss against a teacher.

Zheng et al., "Localization Distillation for Dense Object Detection", 2022.
"""

from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import generalized_box_iou_loss

from convscope.analysis.calls import module_calls
from convscope.blocks.detect import Predictions
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.tasks.classification.loss import divergence
from convscope.tasks.detection.loss import BOX_WEIGHT, SCORE_WEIGHT, SIDE_WEIGHT

LEAST_SURE = 0.05  # below this a cell's box is of nothing, and teaches nothing


def distillation_loss(own: Predictions, wanted: Predictions, temperature: float) -> Tensor:
    """The detector's three terms, with the teacher's cells in place of the assigned ones."""
    targets = wanted.logits.sigmoid()
    entropy, least = (
        F.binary_cross_entropy_with_logits(one.logits, targets, reduction="sum")
        for one in (own, wanted)
    )
    sureness = targets.amax(2)
    seen = sureness > LEAST_SURE
    boxes = generalized_box_iou_loss(own.boxes[seen], wanted.boxes[seen], eps=1e-9)
    sides = divergence(own.sides[seen], wanted.sides[seen], temperature).mean(1)
    placing = (sureness[seen] * (BOX_WEIGHT * boxes + SIDE_WEIGHT * sides)).sum()
    return (SCORE_WEIGHT * (entropy - least) + placing) / sureness[seen].sum().clamp_min(1)


def require_same_cells(teacher: Blueprint, student: Blueprint) -> None:
    """A detector teaches cell by cell, and each side of a box bin by bin."""
    teachers, students = _head_text(teacher), _head_text(student)
    if teachers != students:
        raise InputError(
            f"`{teacher.name}` predicts with {teachers}, and `{student.name}` with {students}, "
            "so one cannot teach the other. Give both heads maps of the same sizes, and the same "
            "`bins`."
        )


def _head_text(detector: Blueprint) -> str:
    _boxes, _logits, (cells, _, bins), _grid = module_calls(detector)[""][0].shapes
    return f"{cells:,} cells and {bins} bins"
