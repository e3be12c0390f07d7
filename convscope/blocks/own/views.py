"""Lets users' blocks call `view` on our maps. Exported Python files hold this code too."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


class ViewAsReshape(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.view_as:
            func = Tensor.reshape_as
        elif func is Tensor.view and not kwargs and not isinstance(args[-1], torch.dtype):
            func = Tensor.reshape
        return func(*args, **(kwargs or {}))


def with_any_layout(block: nn.Module) -> nn.Module:
    """Makes `view` copy where it must. It refuses to flatten the channels-last maps of training."""
    original: Any = type(block)

    def forward(self: nn.Module, *inputs: Tensor) -> Any:
        with ViewAsReshape():
            return original.forward(self, *inputs)

    block.__class__ = type(original.__name__, (original,), {"forward": forward})
    return block
