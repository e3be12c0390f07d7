"""Knowledge distillation: training towards a teacher's outputs as well as the labels.

Hinton et al., "Distilling the Knowledge in a Neural Network", 2015.
"""

from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from convscope.compress.method import DuringTraining, Help, register
from convscope.data.preprocessing import Preprocessing
from convscope.model import Blueprint, Model
from convscope.tasks import task_of
from convscope.tasks.protocol import Batch, Objective
from convscope.training.backends import Backend
from convscope.training.factory import ObjectiveWrapper
from convscope.transforms import Record

TEACHERS_SHARE = 0.5  # of the loss
Temperature = Annotated[float, Field(ge=1, le=100)]


class Distilled(Record):
    kind: Literal["distillation"] = "distillation"
    teacher: str = Field(pattern=r"^[0-9a-f]{12}$")  # its structure
    temperature: Temperature

    def __str__(self) -> str:
        return "distilled"


@register
class Distillation(DuringTraining):
    title = "Distil"
    about = (
        "The run teaches its pruned self or another network. Half the loss is the distance to its "
        "softened probabilities."
    )
    saves = "nothing by itself"
    order = 80
    record = Distilled

    distil: Annotated[
        bool, Help("Distil", "The parent teaches during recovery.", suggested=True)
    ] = False
    temperature: Annotated[
        Temperature,
        Help("Temperature", "Higher values show more of the teacher's second choices.", "T"),
    ] = 4

    def plan(self, blueprint: Blueprint, parent: Blueprint) -> Distilled:
        task_of(parent).require_teachable(parent, blueprint)
        return Distilled(teacher=parent.structure, temperature=self.temperature)

    def objective(self, student: Blueprint, teacher: Model) -> ObjectiveWrapper:
        """Blends in the distance to the teacher, who sees each image as the student does."""
        task = task_of(student)

        def wrap(from_labels: Objective, backend: Backend) -> Objective:
            backend.place(teacher.module)

            def objective(result: Any, batch: Batch) -> tuple[Tensor, Tensor]:
                loss, merit = from_labels(result, batch)
                images = convert_batch(batch.images, student.preprocessing, teacher.preprocessing)
                with backend.autocast():
                    wanted = teacher.module(images)
                gap = task.distillation_loss(result, wanted, self.temperature)
                return loss.lerp(gap, TEACHERS_SHARE), merit

            return objective

        return wrap


def convert_batch(images: Tensor, given: Preprocessing, wanted: Preprocessing) -> Tensor:
    """Turns a batch that was preprocessed for one network into one for another."""
    if given == wanted and images.shape[1:] == wanted.shape:
        return images
    mean, std = (images.new_tensor(values).view(-1, 1, 1) for values in (given.mean, given.std))
    pixels = 255 * (images * std + mean)
    if pixels.shape[1] > wanted.shape[0]:
        pixels = pixels.mean(1, keepdim=True)
    resized = F.interpolate(pixels, wanted.shape[1:], mode="bilinear", antialias=True)
    return wanted.normalise(resized).contiguous(memory_format=torch.channels_last)
