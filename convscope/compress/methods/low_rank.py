"""Low-rank factorisation by singular value decomposition.

Tai et al., "Convolutional neural networks with low-rank regularization", 2016.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from convscope.analysis.calls import module_calls
from convscope.compress.method import (
    SHARE,
    BeforeTraining,
    Help,
    Inputs,
    Method,
    keeps_output_shapes,
    register,
    require_dense,
)
from convscope.compress.methods.channels import ChannelPruning
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.transforms.records import MAX_LAYERS, LayerName, Reshaping, Share, Width, percent

RANK_STEP = 4
FEWEST_WEIGHTS = 2048  # a smaller layer saves little, and a second one costs time


def factorise(network: nn.Module, name: str, rank: int) -> None:
    """Replaces a layer by two with `rank` channels between them. K×K becomes K×1 and 1×K."""
    layer: Any = network.get_submodule(name)
    if not is_factorisable(layer):
        raise ValueError(f"a {type(layer).__name__} like this cannot be factorised")
    rows, columns = matrix_shape(layer)
    if rank * (rows + columns) > rows * columns:
        raise ValueError(f"a rank of {rank} would add weights")
    if isinstance(layer, nn.Linear):
        first: nn.Module = nn.Linear(layer.in_features, rank, bias=False)
        second: nn.Module = nn.Linear(rank, layer.out_features, layer.bias is not None)
    else:
        first, second = separable_pair(layer, rank)
    network.set_submodule(name, nn.Sequential(first, second).train(layer.training))


def separable_pair(layer: Any, rank: int) -> tuple[nn.Conv2d, nn.Conv2d]:
    """A K×1 and a 1×K convolution that together have the geometry of `layer`."""
    height, width = layer.kernel_size
    down, across = layer.stride
    # The first takes the whole stride where the second has no neighbours to look at.
    second_strides = width > 1 or layer.padding[1] > 0
    first = nn.Conv2d(
        layer.in_channels,
        rank,
        kernel_size=(height, 1),
        stride=(down, 1 if second_strides else across),
        padding=(layer.padding[0], 0),
        dilation=(layer.dilation[0], 1),
        bias=False,
    )
    second = nn.Conv2d(
        rank,
        layer.out_channels,
        kernel_size=(1, width),
        stride=(1, across if second_strides else 1),
        padding=(0, layer.padding[1]),
        dilation=(1, layer.dilation[1]),
        bias=layer.bias is not None,
    )
    return first, second


def is_factorisable(layer: nn.Module) -> bool:
    if type(layer) is nn.Conv2d:
        padded_plainly = layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
        return layer.groups == 1 and padded_plainly
    return type(layer) is nn.Linear


def matrix_shape(layer: Any) -> tuple[int, int]:
    """The weights as a matrix, from inputs and kernel rows to outputs and kernel columns."""
    outputs, inputs, *kernel = layer.weight.shape
    height, width = kernel or (1, 1)
    return inputs * height, outputs * width


class Factorisation(Reshaping):
    change = factorise
    kind: Literal["low-rank"] = "low-rank"
    share: Share
    changes: tuple[tuple[LayerName, Width], ...] = Field(max_length=MAX_LAYERS)

    def __str__(self) -> str:
        return f"{percent(self.share)} factorised away"


@register
class LowRank(BeforeTraining):
    title = "Low rank"
    about = (
        "Splits each large layer in two by singular value decomposition, a K×K into K×1 and 1×K. "
        "The first and last stay whole."
    )
    saves = "size, MACs"
    order = 20
    record = Factorisation

    low_rank: Annotated[
        float,
        Field(ge=0, le=0.9),
        Help(
            "Weights factorised away", "The share of a large layer's weights to lose.", SHARE, 0.5
        ),
    ] = 0

    def check(self, others: Sequence[Method]) -> None:
        if any(isinstance(other, ChannelPruning) and other.has_budget for other in others):
            raise InputError(
                "A budget is met by pruning channels alone. Factorise the result later."
            )

    def plan(self, blueprint: Blueprint, parent: Blueprint) -> Factorisation:
        require_dense(blueprint)
        calls = module_calls(blueprint)
        changes = []
        for name, layer in blueprint.skeleton().named_modules():
            rank = self._rank(layer, blueprint) if is_factorisable(layer) else None
            if rank and name in calls:
                changes.append((name, rank))
        if not changes:
            raise InputError(
                f"`{blueprint.name}` has no layer to factorise: each is grouped, has fewer than "
                f"{FEWEST_WEIGHTS:,} weights, or is its first or last. Try another method."
            )
        transform = Factorisation(share=self.low_rank, changes=tuple(changes))
        if not keeps_output_shapes(blueprint, transform):
            raise InputError(
                f"`{blueprint.name}` reads its layers' weights directly, so they cannot be "
                "factorised. Try another method."
            )
        return transform

    def _rank(self, layer: Any, blueprint: Blueprint) -> int | None:
        """The rank at which a layer loses the share, or None if it stays whole."""
        rows, columns = matrix_shape(layer)
        outputs, inputs = layer.weight.shape[:2]
        is_first_or_last = inputs == blueprint.shape[0] or outputs == len(blueprint.labels)
        if is_first_or_last or rows * columns < FEWEST_WEIGHTS:
            return None
        break_even = rows * columns / (rows + columns)
        rank = RANK_STEP * max(1, int((1 - self.low_rank) * break_even) // RANK_STEP)
        return rank if rank < break_even else None

    def apply(self, network: nn.Module, transform: Factorisation, inputs: Inputs) -> None:
        factorise_layers(network, transform)


@torch.no_grad()
def factorise_layers(network: nn.Module, transform: Factorisation) -> None:
    """Replaces each layer by the pair that is closest to it at the planned rank."""
    for name, rank in transform.changes:
        whole: Any = network.get_submodule(name)
        factorise(network, name, rank)
        first, second = network.get_submodule(name).children()
        for layer, factor in zip((first, second), _factors(whole.weight, rank), strict=True):
            weight = layer.get_parameter("weight")
            weight.copy_(factor.reshape_as(weight))
        if whole.bias is not None:
            second.get_parameter("bias").copy_(whole.bias)


def _factors(weight: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    kernels = weight if weight.dim() == 4 else weight[:, :, None, None]
    outputs, inputs, height, width = kernels.shape
    matrix = kernels.permute(1, 2, 0, 3).reshape(inputs * height, outputs * width)
    left, values, right = torch.linalg.svd(matrix, full_matrices=False)
    roots = values[:rank, None].sqrt()
    second = (roots * right[:rank]).reshape(rank, outputs, width)
    return roots * left[:, :rank].T, second.transpose(0, 1)
