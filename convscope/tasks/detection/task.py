"""Detection as a task."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from convscope.blocks.detect import Predictions
from convscope.data.dataset import Split
from convscope.data.objects import present
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.recipe import Recipe
from convscope.tasks.classification.metrics import batch_size
from convscope.tasks.detection.collation import Batch, Batches, moved
from convscope.tasks.detection.decoding import Found, in_image, select
from convscope.tasks.detection.distillation import distillation_loss, require_same_cells
from convscope.tasks.detection.loss import detection_loss
from convscope.tasks.detection.metrics import detection_scores
from convscope.tasks.detection.onnx_form import ONNX_FORM
from convscope.tasks.detection.recipe_defaults import BUDGET, for_detection
from convscope.tasks.protocol import Objective, Score
from convscope.tasks.recipe_defaults import DataSize, Setting

FAINTEST = 0.005  # average precision needs the unsure boxes too


class Detection:
    sampler = Batches
    onnx = ONNX_FORM
    quick_validation = 100
    smallest_shard = 4

    def require_outputs(self, blueprint: Blueprint) -> None:
        if len(blueprint.source.require_architecture().heads) > 1:
            raise InputError(
                f"`{blueprint.name}` has several outputs, and a detector must have one."
            )

    def adapt_recipe(self, recipe: Recipe, setting: Setting) -> Recipe:
        return for_detection(recipe, setting)

    def recovery_epochs(self, size: DataSize, macs: int) -> int:
        return size.epochs(BUDGET)

    def require_teachable(self, teacher: Blueprint, student: Blueprint) -> None:
        require_same_cells(teacher, student)

    def distillation_loss(self, student: Any, teacher: Any, temperature: float) -> Tensor:
        return distillation_loss(Predictions(*student), Predictions(*teacher), temperature)

    def objective(self, blueprint: Blueprint, split: Split, recipe: Recipe) -> Objective:
        return detection_loss

    def evaluate(
        self,
        network: nn.Module,
        split: Split,
        preprocessing: Preprocessing,
        device: torch.device | str = "cpu",
    ) -> Score:
        found, loss = find_objects(network, split, preprocessing, device)
        scores = detection_scores(found, objects_by_image(split))
        return Score(loss, scores)


TASK = Detection()


def objects_by_image(split: Split) -> list[np.ndarray]:
    assert split.objects is not None
    return list(map(present, split.objects))


@torch.no_grad()
def find_objects(
    network: nn.Module,
    split: Split,
    preprocessing: Preprocessing,
    device: torch.device | str = "cpu",
) -> tuple[list[Found], float]:
    """Every image's boxes, in its own pixels and however faint, and the mean loss."""
    height, width = split.images.shape[1:3]
    left, top, across, down = preprocessing.placement(width, height)
    frames = np.array([[[0, 0], [width, height]], [[left, top], [left + across, top + down]]])
    found = []
    loss = 0.0
    for part in split.batches(batch_size(preprocessing)):
        images = preprocessing.batch(part.images).to(device, memory_format=torch.channels_last)
        predicted = Predictions(*network(images))
        if predicted.sides.numel():  # an INT8 model has no loss
            batch = Batch.of(images, [moved(own, *frames) for own in objects_by_image(part)])
            loss += len(part) * detection_loss(predicted, batch)[0].item()
        for boxes, logits in zip(predicted.boxes.cpu(), predicted.logits.cpu(), strict=True):
            own = select(boxes, logits, FAINTEST)
            placed = in_image(own.boxes, width, height, preprocessing.shape)
            found.append(own._replace(boxes=placed))
    return found, loss / len(split)
