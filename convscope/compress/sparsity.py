"""Weight pruning. The zeros are still stored and multiplied, so only a zipped file shrinks.

Lee et al., "Layer-adaptive Sparsity for the Magnitude-based Pruning", 2021.
"""

import math

import torch
from torch import Tensor, nn

from convscope.training.zeros import KeptZeros


def prunable_weights(network: nn.Module) -> dict[str, Tensor]:
    layers = network.named_modules()
    return {
        f"{name}.weight": m.weight for name, m in layers if isinstance(m, nn.Conv2d | nn.Linear)
    }


@torch.no_grad()
def zero_weights(network: nn.Module, share: float) -> None:
    """Ranks all layers' weights together, by a score that does not depend on a layer's scale."""
    weights = prunable_weights(network).values()
    scores = [_scores(weight) for weight in weights]
    everything = torch.cat([score.flatten() for score in scores])
    threshold = everything.kthvalue(math.ceil(share * len(everything))).values
    for weight, score in zip(weights, scores, strict=True):
        weight.masked_fill_((score <= threshold) & (score < 1), 0)  # no layer loses its last


def _scores(weight: Tensor) -> Tensor:
    """Each squared weight as a share of the sum of it and all larger ones."""
    squares, order = weight.flatten().square().sort(descending=True, stable=True)
    shares = (squares / squares.cumsum(0)).nan_to_num()
    return torch.empty_like(shares).scatter_(0, order, shares).view(weight.shape)


def kept_zeros(network: nn.Module) -> KeptZeros:
    """A training callback that holds at zero the weights that are zero now."""
    return KeptZeros("zeros", {key: w == 0 for key, w in prunable_weights(network).items()})
