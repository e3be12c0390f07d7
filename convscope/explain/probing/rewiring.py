"""Watches or changes a network's layers without touching the network, which threads share.

Hooks would be seen by every caller, and tracing with `torch.fx` patches all modules in the
process while it runs. A shallow copy shares the weights and does neither.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from torch import nn

from convscope.internals.torch import children_of, drop_forward_hooks, shallow_copy

Detour = Callable[..., Any]  # is given the layer, and then the layer's arguments


def rewired(module: nn.Module, detours: Mapping[str, Detour]) -> nn.Module:
    """Returns a view of the network in which each named layer is run through its detour."""
    by_child: dict[str, dict[str, Detour]] = {}
    for path, detour in detours.items():
        if path:
            child, _, rest = path.partition(".")
            by_child.setdefault(child, {})[rest] = detour
    view = shallow_copy(module) if by_child else module
    for child, inner in by_child.items():
        children_of(view)[child] = rewired(module.get_submodule(child), inner)
    if "" in detours:
        layer = view
        view = shallow_copy(layer)
        drop_forward_hooks(view)  # they run when the detour calls the layer
        vars(view)["forward"] = partial(detours[""], layer)
    return view


def afterwards(change: Callable[[Any], Any]) -> Detour:
    """Makes a detour that runs the layer, and passes on what `change` makes of its output."""
    return lambda layer, *arguments, **named: change(layer(*arguments, **named))


def instead(output: Any) -> Detour:
    """Makes a detour that skips the layer."""
    return lambda *_, **__: output


def restructurable(module: nn.Module) -> nn.Module:
    """Copies a network so that its modules and parameters may be replaced. Tensors are shared."""
    view = shallow_copy(module)
    children = children_of(view)
    children.update({k: restructurable(v) for k, v in children.items() if v is not None})
    return view
