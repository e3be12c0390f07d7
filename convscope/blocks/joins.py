"""Blocks that merge several inputs."""

import operator
from functools import reduce

import torch
from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register


class Add(nn.Module):
    def __init__(self, in_shapes: tuple[tuple[int, ...], ...]) -> None:
        super().__init__()
        if len(set(in_shapes)) > 1:
            raise ValueError("a sum needs inputs of one shape")

    def forward(self, *inputs: Tensor) -> Tensor:
        return reduce(operator.add, inputs)


class Concat(nn.Module):
    def __init__(self, in_shapes: tuple[tuple[int, ...], ...]) -> None:
        super().__init__()
        if len({shape[1:] for shape in in_shapes}) > 1:
            raise ValueError("stacked maps must have one size")

    def forward(self, *inputs: Tensor) -> Tensor:
        return torch.cat(inputs, dim=1)


register(
    Add,
    "add",
    "Add",
    Family.WIRING,
    "Sums inputs of one shape. With an earlier layer as one of them, it is a skip link.",
    flat=True,
)
register(
    Concat,
    "concat",
    "Concatenate",
    Family.WIRING,
    "Stacks the channels of inputs of one size, so nothing is lost or mixed.",
    flat=True,
)
