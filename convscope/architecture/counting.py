"""Measures a forward pass on the meta device, where tensors have shapes but no contents."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import flop_registry

from convscope.internals.torch import TorchDispatchMode, allocates


def _deformable_flops(x: Tensor, weight: Tensor, *_: Any, out_val: Tensor, **__: Any) -> int:
    return 2 * out_val.numel() * weight[0].numel()


def _attention_flops(query: Tensor, key: Tensor, value: Tensor, *_: Any, **__: Any) -> int:
    scores = query.shape[:-1].numel() * key.shape[-2]
    return 2 * scores * (query.shape[-1] + value.shape[-1])


FORMULAS: dict[str, Callable[..., int]] = {
    **{str(operator): formula for operator, formula in flop_registry.items()},
    "torchvision.deform_conv2d": _deformable_flops,
    "aten._scaled_dot_product_flash_attention_for_cpu": _attention_flops,
}


def _same_shape(x: Tensor, *_: Any) -> Tensor:
    return torch.empty(x.shape, dtype=x.dtype, device="meta")


def _batch_norm_shapes(x: Tensor, weight: Tensor | None, *_: Any) -> tuple[Tensor, ...]:
    if weight is not None and weight.numel() != x.shape[1]:
        raise RuntimeError(f"a norm of {weight.numel()} channels was given {x.shape[1]}")
    return _same_shape(x), *torch.empty(2, 0, device="meta")


# PyTorch finds these shapes through long chains of Python, which would be most of an edit's time.
FAST_META_KERNELS: dict[Any, Callable[..., Any]] = {
    torch.ops.aten.native_batch_norm.default: _batch_norm_shapes,
    torch.ops.aten.relu.default: _same_shape,
    torch.ops.aten.relu_.default: lambda x: x,
}


class CostCounter(TorchDispatchMode):
    """Adds up multiply-accumulates with PyTorch's own formulas, and the values that ops create.

    `FlopCounterMode` gives the same MACs, but it hooks every module in the process, which a
    server with several threads cannot allow.
    """

    def __init__(self) -> None:
        super().__init__()
        self.macs = 0
        self.values = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_fast = func in FAST_META_KERNELS and args[0].is_meta
        kernel = FAST_META_KERNELS[func] if is_fast else func
        result = kernel(*args, **(kwargs or {}))
        if formula := FORMULAS.get(str(func.overloadpacket)):
            self.macs += formula(*args, **(kwargs or {}), out_val=result) // 2
        first = result[0] if isinstance(result, tuple | list) and result else result
        if isinstance(first, Tensor) and allocates(func):
            self.values += first.numel()
        return result


def meta_inputs(shapes: Sequence[Sequence[int]]) -> list[Tensor]:
    return [torch.empty(1, *shape, device="meta") for shape in shapes]


def count_foldable(module: nn.Module) -> int:
    """The parameters saved by folding each batch norm into the convolution before it."""
    pairs = (pair for parent in module.modules() for pair in pairwise(parent.children()))
    return sum(
        count_parameters(norm) - (conv.out_channels if conv.bias is None else 0)
        for conv, norm in pairs
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
    )


def count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())
