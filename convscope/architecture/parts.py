"""One block, fitted to its inputs and measured."""

import math
from dataclasses import dataclass
from functools import lru_cache
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn

from convscope.architecture.counting import (
    CostCounter,
    count_foldable,
    count_parameters,
    meta_inputs,
)
from convscope.architecture.layers import Shape
from convscope.blocks import Entry
from convscope.blocks.own.views import with_any_layout
from convscope.errors import first_line
from convscope.units import count_text
from convscope.usercode.running import describe

MAX_COUNT = 2 * 10**9
MAX_ON_CPU = 3 * 10**7  # parameters, or values in one map, of a block that is run to be measured
REFUSALS = (ValueError, RuntimeError, AssertionError, ZeroDivisionError)
TOO_SMALL = ("Kernel size can't be greater", "Output size is too small", "Invalid computed output")


class MisfitError(Exception):
    """A block cannot take these inputs. The message is a clause in lower case."""


@dataclass(frozen=True)
class Context:
    """What a block is told about the network around it."""

    classes: int
    detects: bool = False  # detection papers count parameters with batch norm folded away


@dataclass(frozen=True)
class Part:
    entry: Entry
    arguments: tuple[tuple[str, Any], ...]
    in_shapes: tuple[Shape, ...]
    out_shapes: tuple[Shape, ...]
    params: int
    macs: int
    values: int  # activations made for one image
    needs_values: bool = False  # it cannot run on the meta device, as when it calls `.item()`


def instantiate(entry: Entry, arguments: tuple[tuple[str, Any], ...]) -> nn.Module:
    assert entry.module is not None
    module = entry.module(**dict(arguments))
    return with_any_layout(module) if entry.code and entry.code.uses_view else module


@lru_cache(maxsize=8192)
def measure(
    entry: Entry,
    options: tuple[tuple[str, Any], ...],
    in_shapes: tuple[Shape, ...],
    context: Context,
) -> Part:
    """Runs a Python block on the meta device. No block has a cost formula of its own."""
    assert entry.module is not None
    first = in_shapes[0]
    known = {"in_channels": first[0], "in_shape": first, "in_shapes": in_shapes}
    known |= {"classes": context.classes}
    wanted = signature(entry.module).parameters
    arguments = (*((key, value) for key, value in known.items() if key in wanted), *options)
    needs_values = False
    try:
        with torch.device("meta"):
            module = instantiate(entry, arguments).eval()
        try:
            result, counter = _counted(module, meta_inputs(in_shapes))
        except (RuntimeError, TypeError):
            if not (entry.code and _is_small(module, dict(arguments), first)):
                raise
            result, counter = _counted_on_cpu(entry, arguments, in_shapes)
            needs_values = True
    except Exception as error:
        if not entry.code and not isinstance(error, REFUSALS):
            raise
        raise MisfitError(_reason(entry, error)) from None
    outputs = result if isinstance(result, tuple | list) and result else (result,)
    if not all(isinstance(output, Tensor) and output.dim() > 1 for output in outputs):
        raise MisfitError(
            f"the `forward` of its block ({entry.place}) must return a tensor, or several"
        )
    params = count_parameters(module) - (count_foldable(module) if context.detects else 0)
    if any(output.numel() == 0 for output in outputs):
        raise MisfitError("nothing would be left of the map")
    if max(params, counter.values) > MAX_COUNT:
        raise MisfitError(
            f"it would need {count_text(params)} parameters and {count_text(counter.values)} "
            f"values an image, past the limit of {count_text(MAX_COUNT)} for either"
        )
    out_shapes = tuple(tuple(output.shape[1:]) for output in outputs)
    return Part(
        entry, arguments, in_shapes, out_shapes, params, counter.macs, counter.values, needs_values
    )


def _counted(module: nn.Module, inputs: list[Tensor]) -> tuple[Any, CostCounter]:
    # Without gradients PyTorch may choose fused attention, which it does not count.
    with torch.enable_grad(), CostCounter() as counter:
        return module(*inputs), counter


def _counted_on_cpu(
    entry: Entry, arguments: tuple[tuple[str, Any], ...], in_shapes: tuple[Shape, ...]
) -> tuple[Any, CostCounter]:
    with torch.device("cpu"), torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        module = instantiate(entry, arguments).eval()
        return _counted(module, [torch.randn(1, *shape) for shape in in_shapes])


def _is_small(module: nn.Module, arguments: dict[str, Any], shape: Shape) -> bool:
    widest = max(shape[0], arguments.get("channels") or 0)
    return max(count_parameters(module), widest * math.prod(shape[1:])) <= MAX_ON_CPU


def _reason(entry: Entry, error: Exception) -> str:
    if any(phrase in str(error) for phrase in TOO_SMALL):
        return "the window is larger than the map"
    if not entry.code:
        return first_line(error).rstrip(".")
    text = describe(error)
    # Without a `forward` of the right form, the error passes through none of the user's lines.
    return f"it fails at {text}" if text.startswith("`") else f"it fails at {entry.place}: {text}"
