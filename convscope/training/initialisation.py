"""Identity initialisation: first weights that learn sooner than random ones."""

import torch
from torch import Tensor, nn

from convscope.training.structure import Structure

IDENTITY = 1.0


@torch.no_grad()
def initialise_near_identity(network: nn.Module, structure: Structure) -> None:
    """Re-initialises a fresh network's convolutions."""
    for name, conv in network.named_modules():
        if not isinstance(conv, nn.Conv2d):
            continue
        wide = min(conv.kernel_size) > 1
        if name in structure.normalised:
            conv.weight.mul_(len(conv.weight) ** 0.5 / conv.weight.norm().clamp_min(1e-8))
            if wide and name not in structure.first:
                _lean_to_identity(conv.weight)
        elif wide:
            # PyTorch's default shrinks the signal at every layer, which only a norm undoes.
            nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")


def _lean_to_identity(weight: Tensor) -> None:
    """Lets each filter pass one input channel through, so that depth costs nothing at first."""
    filters, inputs, height, width = weight.shape
    each = torch.arange(filters)
    weight[each, each % inputs, height // 2, width // 2] += IDENTITY
