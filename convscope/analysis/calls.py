"""Follows a forward pass module by module."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from convscope.architecture import Shape
from convscope.architecture.counting import CostCounter, count_parameters, meta_inputs
from convscope.errors import InputError, first_line
from convscope.model import Blueprint
from convscope.units import shape_text


@dataclass(frozen=True)
class Call:
    order: int
    kind: str
    shapes: tuple[Shape, ...]  # of each output
    params: int
    macs: int
    values: int

    @property
    def shape(self) -> Shape:
        return self.shapes[0]


@contextmanager
def taking_input(blueprint: Blueprint) -> Iterator[None]:
    """Reports a library network's own complaint about its input as the user's to fix."""
    try:
        yield
    except (RuntimeError, AssertionError, ValueError) as error:
        size, reason = shape_text(blueprint.shape), first_line(error).rstrip(".")
        raise InputError(f"`{blueprint.name}` cannot take an input of {size}: {reason}.") from None


@lru_cache(maxsize=32)
def module_calls(blueprint: Blueprint) -> dict[str, list[Call]]:
    """Every call of every module, by the module's name. The whole network's name is empty."""
    network, counter = blueprint.skeleton(), CostCounter()
    names = {module: name for name, module in network.named_modules()}
    calls: dict[str, list[Call]] = defaultdict(list)
    entered: list[tuple[int, int]] = []
    order = iter(range(10**9))

    def leave(module: nn.Module, _: Any, output: Any) -> None:
        macs, values = entered.pop()
        outputs = output if isinstance(output, tuple | list) else [output]
        shapes = tuple(tuple(one.shape[1:]) if isinstance(one, Tensor) else () for one in outputs)
        costs = count_parameters(module), counter.macs - macs, counter.values - values
        calls[names[module]].append(Call(next(order), type(module).__name__, shapes, *costs))

    for module in names:
        module.register_forward_pre_hook(lambda *_: entered.append((counter.macs, counter.values)))
        module.register_forward_hook(leave)
    inputs = meta_inputs([blueprint.shape])
    with taking_input(blueprint), torch.enable_grad(), counter:
        network(*inputs)
    return dict(calls)


def takes_size(network: nn.Module, blueprint: Blueprint, sides: tuple[int, int]) -> bool:
    """Whether the same weights work on another size, as they do after global pooling."""
    device = next(network.parameters()).device
    try:
        with torch.no_grad():
            network.eval()(torch.zeros(1, blueprint.shape[0], *sides, device=device))
    except (RuntimeError, AssertionError, ValueError):
        return False
    return True
