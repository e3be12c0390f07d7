"""PyTorch's private names."""

from typing import Any, TypeGuard, TypeVar

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode as TorchDispatchMode
from torch.utils._pytree import tree_leaves

Layer = TypeVar("Layer", bound=nn.Module)
FORWARD_HOOKS = ("_forward_pre_hooks", "_forward_hooks")


def tensors_in(nested: Any) -> list[Tensor]:
    """The tensors in any nest of tuples, lists and dictionaries."""
    return [leaf for leaf in tree_leaves(nested) if isinstance(leaf, Tensor)]


def allocates(operator: Any) -> bool:
    """Whether a dispatched operator makes a new tensor, being neither a view nor in place."""
    return not operator.is_view and not operator._schema.is_mutable


def is_view(tensor: Tensor) -> bool:
    return tensor._is_view()


def add_each(first: list[Tensor], second: list[Tensor]) -> list[Tensor]:
    """Adds two lists of tensors pair by pair, in one call."""
    return list(torch._foreach_add(first, second))


def cpu_has_bfloat16() -> bool:
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def shallow_copy(module: nn.Module) -> nn.Module:
    """Copies a module so that its children and parameters can be replaced. Tensors are shared."""
    view = object.__new__(type(module))  # `copy.copy` would recompile a graph, and take it over
    own = {"_modules": dict(module._modules), "_parameters": dict(module._parameters)}
    vars(view).update(vars(module) | own)
    return view


def children_of(module: nn.Module) -> dict[str, nn.Module | None]:
    """The module's own table of children. Unlike `named_children`, it lists a shared one twice."""
    return module._modules


def version_of(tensor: Tensor) -> int:
    """Counts the in-place changes to a tensor."""
    return tensor._version


def own_tensors(module: nn.Module) -> tuple[dict[str, Any], dict[str, Any]]:
    """A module's own parameters and buffers, with those that are None, such as an absent bias."""
    return dict(module._parameters), dict(module._buffers)


def is_plain(module: nn.Module | None, kind: type[Layer]) -> TypeGuard[Layer]:
    """Whether it computes just what `kind` does. A parametrisation gives it another class."""
    return type(module) is kind and not any(vars(module)[table] for table in FORWARD_HOOKS)


def drop_forward_hooks(view: nn.Module) -> None:
    """Takes the hooks from a shallow copy. The original keeps its own."""
    vars(view).update({table: {} for table in FORWARD_HOOKS})
