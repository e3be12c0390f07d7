"""Classification as a task."""

from typing import Any

import torch
from torch import Tensor, nn

from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing
from convscope.model import Blueprint, first_output
from convscope.recipe import Recipe
from convscope.tasks.classification import recipe_defaults
from convscope.tasks.classification.collation import Batches
from convscope.tasks.classification.loss import HeadsLoss, Loss, divergence
from convscope.tasks.classification.metrics import logits_on, score
from convscope.tasks.protocol import OnnxForm, Score
from convscope.tasks.recipe_defaults import DataSize, Setting

READING = "Order it as batch, channels, height, width. The softmax of `logits` gives probabilities."


class Classification:
    sampler = Batches
    onnx = OnnxForm(outputs=("logits",), steps=(READING,))
    quick_validation = 500
    smallest_shard = 30

    def require_outputs(self, blueprint: Blueprint) -> None:
        blueprint.require_classifier()

    def adapt_recipe(self, recipe: Recipe, setting: Setting) -> Recipe:
        if setting.trained is None:
            return recipe_defaults.for_scratch(recipe, setting)
        return recipe_defaults.for_transfer(recipe, setting, setting.trained)

    def recovery_epochs(self, size: DataSize, macs: int) -> int:
        light = macs < recipe_defaults.LIGHT_MACS
        return size.epochs(recipe_defaults.SCRATCH if light else recipe_defaults.FINE_TUNE)

    def require_teachable(self, teacher: Blueprint, student: Blueprint) -> None:
        """Any two classifiers of the same classes can teach each other."""

    def distillation_loss(self, student: Any, teacher: Any, temperature: float) -> Tensor:
        return divergence(first_output(student), first_output(teacher), temperature).mean()

    def objective(self, blueprint: Blueprint, split: Split, recipe: Recipe) -> HeadsLoss:
        loss = Loss(split.labels, len(blueprint.labels), recipe.smoothing, recipe.loss == "focal")
        if blueprint.architecture is None:
            return HeadsLoss(loss)
        heads = blueprint.architecture.heads
        weights = [h.weight if recipe.branch_loss or not h.training_only else 0 for h in heads]
        return HeadsLoss(loss, weights)

    def evaluate(
        self,
        network: nn.Module,
        split: Split,
        preprocessing: Preprocessing,
        device: torch.device | str = "cpu",
    ) -> Score:
        return score(logits_on(network, split, preprocessing, device), split)


TASK = Classification()
