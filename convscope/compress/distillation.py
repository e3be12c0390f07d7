"""Training towards a teacher's probabilities as well as the labels.

Hinton et al., "Distilling the Knowledge in a Neural Network", 2015, and for detectors
Zheng et al., "Localization Distillation for Dense Object Detection", 2022.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import generalized_box_iou_loss

from convscope.blocks.detect import Predictions
from convscope.data.preprocessing import Preprocessing
from convscope.model import Model, first_output
from convscope.tasks.detection.loss import BOX_WEIGHT, SCORE_WEIGHT, SIDE_WEIGHT
from convscope.tasks.protocol import Batch, Objective
from convscope.training.loop import Training

TEACHERS_SHARE = 0.5  # of the loss
LEAST_SURE = 0.05  # below this a cell's box is of nothing, and teaches nothing


class TaughtTraining(Training):
    """The teacher sees each image as it was augmented for the student."""

    precision = "float32"  # until the trial has chosen

    def __init__(self, *arguments: Any, teacher: Model, temperature: float, **options: Any) -> None:
        self.teacher, self.temperature = teacher, temperature
        super().__init__(*arguments, **options)

    def objective(self) -> Objective:
        from_labels = super().objective()
        self.teacher.module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

        def taught(result: Any, batch: Batch) -> tuple[Tensor, Tensor]:
            loss, accuracy = from_labels(result, batch)
            images = retold(batch.images, self.blueprint.preprocessing, self.teacher.preprocessing)
            with torch.autocast(self.device.type, torch.bfloat16, self.precision == "bfloat16"):
                wanted = self.teacher.module(images)
            if self.blueprint.task == "detection":
                gap = detector_gap(Predictions(*result), Predictions(*wanted), self.temperature)
            else:
                gap = divergence(first_output(result), first_output(wanted), self.temperature)
            return loss.lerp(gap.mean(), TEACHERS_SHARE), accuracy

        return taught


def divergence(logits: Tensor, wanted: Tensor, temperature: float) -> Tensor:
    """Along the last axis, scaled so that gradients keep their size whatever the temperature."""
    own, target = ((scores.float() / temperature).log_softmax(-1) for scores in (logits, wanted))
    return temperature**2 * F.kl_div(own, target, reduction="none", log_target=True).sum(-1)


def detector_gap(own: Predictions, wanted: Predictions, temperature: float) -> Tensor:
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


def retold(images: Tensor, given: Preprocessing, wanted: Preprocessing) -> Tensor:
    """A batch that was made for one network, as another takes it."""
    if given == wanted and images.shape[1:] == wanted.shape:
        return images
    mean, std = (images.new_tensor(values).view(-1, 1, 1) for values in (given.mean, given.std))
    pixels = 255 * (images * std + mean)
    if pixels.shape[1] > wanted.shape[0]:
        pixels = pixels.mean(1, keepdim=True)
    resized = F.interpolate(pixels, wanted.shape[1:], mode="bilinear", antialias=True)
    return wanted.normalise(resized).contiguous(memory_format=torch.channels_last)
