"""Training towards a teacher's probabilities as well as the labels.

Hinton et al., "Distilling the Knowledge in a Neural Network", 2015.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from convscope.data.preprocessing import Preprocessing
from convscope.model import Blueprint, Model
from convscope.tasks import task_of
from convscope.tasks.protocol import Batch, Objective
from convscope.training.backends import Backend
from convscope.training.factory import ObjectiveWrapper

TEACHERS_SHARE = 0.5  # of the loss


def distillation(student: Blueprint, teacher: Model, temperature: float) -> ObjectiveWrapper:
    """Adds the teacher's advice to a loss. It sees each image as augmented for the student."""
    task = task_of(student)

    def wrap(from_labels: Objective, backend: Backend) -> Objective:
        backend.place(teacher.module)

        def objective(result: Any, batch: Batch) -> tuple[Tensor, Tensor]:
            loss, merit = from_labels(result, batch)
            images = retold(batch.images, student.preprocessing, teacher.preprocessing)
            with backend.autocast():
                wanted = teacher.module(images)
            gap = task.distillation_loss(result, wanted, temperature)
            return loss.lerp(gap, TEACHERS_SHARE), merit

        return objective

    return wrap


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
