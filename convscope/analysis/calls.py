"""Follows a forward pass module by module."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

import torch
from torch import nn

from convscope.architecture import Shape
from convscope.architecture.counting import CostCounter, count_parameters
from convscope.errors import InputError, first_line
from convscope.internals.torch import tensors_in
from convscope.model import Blueprint, first_output
from convscope.sources.skeletons import example_input
from convscope.units import shape_text

SIZE_ERRORS = (RuntimeError, AssertionError, ValueError, IndexError)


@dataclass(frozen=True)
class Call:
    order: int
    kind: str
    shapes: tuple[Shape, ...]  # of each output
    params: int
    macs: int
    values: int
    callers: tuple[str, ...]  # the modules within whose calls it is made

    @property
    def shape(self) -> Shape:
        return self.shapes[0]


@contextmanager
def taking_input(blueprint: Blueprint) -> Iterator[None]:
    """Reports a library network's own complaint about its input as the user's to fix."""
    try:
        yield
    except SIZE_ERRORS as error:
        size = shape_text(blueprint.shape)
        reason = first_line(error).rstrip(".")
        raise InputError(f"`{blueprint.name}` cannot take an input of {size}: {reason}.") from None


@lru_cache(maxsize=32)
def module_calls(blueprint: Blueprint) -> dict[str, list[Call]]:
    """Every call of every module, by the module's name. The whole network's name is empty."""
    network = blueprint.skeleton()
    counter = CostCounter()
    names = {module: name for name, module in network.named_modules()}
    calls: dict[str, list[Call]] = defaultdict(list)
    entered: list[tuple[str, int, int]] = []
    order = count()

    def enter(module: nn.Module, _: Any) -> None:
        entered.append((names[module], counter.macs, counter.values))

    def leave(module: nn.Module, _: Any, output: Any) -> None:
        name, macs, values = entered.pop()
        call = Call(
            order=next(order),
            kind=type(module).__name__,
            shapes=tuple(tuple(one.shape[1:]) for one in tensors_in(output)) or ((),),
            params=count_parameters(module),
            macs=counter.macs - macs,
            values=counter.values - values,
            callers=tuple(caller for caller, *_ in entered),
        )
        calls[name].append(call)

    for module in names:
        module.register_forward_pre_hook(enter)
        module.register_forward_hook(leave)
    image = example_input(network, blueprint.shape)
    with taking_input(blueprint), torch.enable_grad(), counter:
        network(image)
    return dict(calls)


def takes_size(network: nn.Module, blueprint: Blueprint, sides: tuple[int, int]) -> bool:
    """Whether the same weights work on another size, as they do after global pooling."""
    try:
        with torch.no_grad():
            output = network.eval()(example_input(network, (blueprint.shape[0], *sides)))
    except SIZE_ERRORS:
        return False
    return len(first_output(output)) == 1  # `reshape(-1, n)` makes more images of a larger one
