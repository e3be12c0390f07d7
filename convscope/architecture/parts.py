"""One block, fitted to its inputs and measured."""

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
from convscope.errors import first_line
from convscope.units import count_text

MAX_COUNT = 2 * 10**9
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


def instantiate(entry: Entry, arguments: tuple[tuple[str, Any], ...]) -> nn.Module:
    assert entry.module is not None
    return entry.module(**dict(arguments))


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
    try:
        with torch.device("meta"):
            module = instantiate(entry, arguments).eval()
        inputs = meta_inputs(in_shapes)
        # Without gradients PyTorch may choose fused attention, which it does not count.
        with torch.enable_grad(), CostCounter() as counter:
            result = module(*inputs)
    except (ValueError, RuntimeError, AssertionError, ZeroDivisionError) as error:
        small = any(phrase in str(error) for phrase in TOO_SMALL)
        reason = "the window is larger than the map" if small else first_line(error).rstrip(".")
        raise MisfitError(reason) from None
    outputs = (result,) if isinstance(result, Tensor) else result
    params = count_parameters(module) - (count_foldable(module) if context.detects else 0)
    if any(output.numel() == 0 for output in outputs):
        raise MisfitError("nothing would be left of the map")
    if max(params, counter.values) > MAX_COUNT:
        raise MisfitError(
            f"it would need {count_text(params)} parameters and {count_text(counter.values)} "
            f"values an image, past the limit of {count_text(MAX_COUNT)} for either"
        )
    out_shapes = tuple(tuple(output.shape[1:]) for output in outputs)
    return Part(entry, arguments, in_shapes, out_shapes, params, counter.macs, counter.values)
