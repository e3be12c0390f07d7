"""Low-rank factorisation by singular value decomposition.

Tai et al., "Convolutional neural networks with low-rank regularization", 2016.
"""

from typing import Any

import torch
from torch import Tensor, nn

from convscope.analysis.calls import module_calls
from convscope.compress.channels import runs_alike
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.transforms import Factorisation
from convscope.transforms.layers import factorise, is_factorisable, matrix_shape

LOWEST_RANK, RANK_STEP = 4, 4
FEWEST_WEIGHTS = 2048  # a smaller layer saves little, and a second one costs time


def plan_factorisation(blueprint: Blueprint, share: float) -> Factorisation:
    """Each large layer loses at least `share` of its weights, down to the lowest rank.

    Those that read the image or score the classes stay whole.
    """
    calls, changes = module_calls(blueprint), []
    layers: Any = blueprint.skeleton().named_modules()
    for name, layer in layers:
        if name not in calls or not is_factorisable(layer):
            continue
        (rows, columns), (outputs, inputs) = matrix_shape(layer), layer.weight.shape[:2]
        break_even = rows * columns / (rows + columns)
        rank = max(LOWEST_RANK, int((1 - share) * break_even) // RANK_STEP * RANK_STEP)
        at_an_end = inputs == blueprint.shape[0] or outputs == len(blueprint.labels)
        if rows * columns >= FEWEST_WEIGHTS and rank < break_even and not at_an_end:
            changes.append((name, rank))
    if not changes:
        raise InputError(
            f"`{blueprint.name}` has no layer to factorise: each is grouped, has fewer than "
            f"{FEWEST_WEIGHTS:,} weights, or is its first or last. Try another method."
        )
    factorisation = Factorisation(share=share, changes=tuple(changes))
    if not runs_alike(blueprint, factorisation):
        raise InputError(
            f"`{blueprint.name}` reads its layers' weights directly, so they cannot be "
            "factorised. Try another method."
        )
    return factorisation


@torch.no_grad()
def factorise_layers(network: nn.Module, factorisation: Factorisation) -> None:
    """Each pair of layers is the closest to the original that its rank allows."""
    for name, rank in factorisation.changes:
        whole: Any = network.get_submodule(name)
        factorise(network, name, rank)
        first, second = network.get_submodule(name).children()
        early, late = _factors(whole.weight, rank)
        first.get_parameter("weight").copy_(early.reshape_as(first.get_parameter("weight")))
        second.get_parameter("weight").copy_(late.reshape_as(second.get_parameter("weight")))
        if whole.bias is not None:
            second.get_parameter("bias").copy_(whole.bias)


def _factors(weight: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    kernels = weight if weight.dim() == 4 else weight[:, :, None, None]
    outputs, inputs, height, width = kernels.shape
    matrix = kernels.permute(1, 2, 0, 3).reshape(inputs * height, outputs * width)
    left, values, right = torch.linalg.svd(matrix, full_matrices=False)
    roots = values[:rank, None].sqrt()
    late = (roots * right[:rank]).reshape(rank, outputs, width)
    return roots * left[:, :rank].T, late.transpose(0, 1)
