"""Weight pruning. The zeros are still stored and multiplied, so only a zipped file shrinks.

Lee et al., "Layer-adaptive Sparsity for the Magnitude-based Pruning", 2021.
"""

import math
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from convscope.compress.method import (
    SHARE,
    BeforeTraining,
    Help,
    Inputs,
    layer_weights,
    register,
    require_weights,
)
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.training.callbacks import Callback
from convscope.training.zeros import KeptZeros
from convscope.transforms.records import Sparsity, percent


@register
class WeightPruning(BeforeTraining):
    title = "Prune weights"
    about = "Sets small weights to zero, ranked across all layers. It saves no time."
    saves = "only the zipped size"
    order = 30
    record = Sparsity

    weights: Annotated[
        float,
        Field(ge=0, le=0.99),
        Help("Weights set to zero", "The share of all weights to set to zero.", SHARE, 0.8),
    ] = 0

    def plan(self, blueprint: Blueprint, parent: Blueprint) -> Sparsity:
        require_weights(blueprint)
        if self.weights <= blueprint.sparsity:
            raise InputError(
                f"{percent(blueprint.sparsity)} of the weights of this `{blueprint.name}` are "
                "zero already. Ask for a larger share."
            )
        return Sparsity(share=self.weights)

    def apply(self, network: nn.Module, transform: Sparsity, inputs: Inputs) -> None:
        zero_weights(network, transform.share)

    @classmethod
    def callbacks(cls, network: nn.Module) -> list[Callback]:
        masks = {key: weight == 0 for key, weight in layer_weights(network).items()}
        return [KeptZeros("zeros", masks)]


@torch.no_grad()
def zero_weights(network: nn.Module, share: float) -> None:
    """Ranks all layers' weights together, by a score that does not depend on a layer's scale."""
    weights = layer_weights(network).values()
    scores = [_lamp_scores(weight) for weight in weights]
    everything = torch.cat([score.flatten() for score in scores])
    threshold = everything.kthvalue(math.ceil(share * len(everything))).values
    for weight, score in zip(weights, scores, strict=True):
        weight.masked_fill_((score <= threshold) & (score < 1), 0)  # no layer loses its last


def _lamp_scores(weight: Tensor) -> Tensor:
    """Each squared weight as a share of the sum of it and all larger ones."""
    squares, order = weight.flatten().square().sort(descending=True, stable=True)
    shares = (squares / squares.cumsum(0)).nan_to_num()
    return torch.empty_like(shares).scatter_(0, order, shares).view(weight.shape)
