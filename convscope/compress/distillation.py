"""Training towards a teacher's probabilities as well as the labels.

Hinton et al., "Distilling the Knowledge in a Neural Network", 2015.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from convscope.data.preprocessing import Preprocessing
from convscope.model import Model, first_output
from convscope.tasks.protocol import Batch, Objective
from convscope.training.loop import Training

TEACHERS_SHARE = 0.5  # of the loss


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
                wanted = self.teacher.logits(images)
            gap = divergence(first_output(result), wanted, self.temperature)
            return loss.lerp(gap, TEACHERS_SHARE), accuracy

        return taught


def divergence(logits: Tensor, wanted: Tensor, temperature: float) -> Tensor:
    """Scaled so that its gradients keep their size whatever the temperature."""
    own, target = ((scores.float() / temperature).log_softmax(1) for scores in (logits, wanted))
    return temperature**2 * F.kl_div(own, target, reduction="batchmean", log_target=True)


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
