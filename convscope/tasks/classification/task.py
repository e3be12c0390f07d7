"""Classification as a task of the loop."""

import torch
from torch import nn

from convscope.architecture import Architecture
from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing
from convscope.model import Blueprint
from convscope.tasks.classification.collation import Batches
from convscope.tasks.classification.loss import HeadsLoss, Loss
from convscope.tasks.classification.metrics import logits_on, score
from convscope.tasks.protocol import LossOptions, Score


class Classification:
    batches = Batches
    quick_validation = 500
    smallest_shard = 30

    def objective(self, blueprint: Blueprint, split: Split, options: LossOptions) -> HeadsLoss:
        loss = Loss(split.labels, len(blueprint.labels), options.smoothing, options.loss == "focal")
        if not isinstance(blueprint.source, Architecture):
            return HeadsLoss(loss)
        heads = blueprint.source.heads
        weights = [h.weight if options.branch_loss or not h.training_only else 0 for h in heads]
        return HeadsLoss(loss, weights)

    def evaluate(
        self,
        network: nn.Module,
        split: Split,
        preprocessing: Preprocessing,
        device: torch.device | str = "cpu",
    ) -> Score:
        return score(logits_on(network, split, preprocessing, device), split)

    def results(self, val: Score, test: Score) -> dict[str, float]:
        return {"val_accuracy": val.accuracy, "test_accuracy": test.accuracy}


TASK = Classification()
