"""Watches or changes a network's layers without touching the network, which threads share.

Hooks would be seen by every caller, and tracing with `torch.fx` patches all modules in the
process while it runs. A shallow copy shares the weights and does neither.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from torch import nn

Detour = Callable[..., Any]  # is given the layer, and then the layer's arguments


def rewired(module: nn.Module, detours: Mapping[str, Detour]) -> nn.Module:
    """A view of the network in which each named layer is run through its detour."""
    by_child: dict[str, dict[str, Detour]] = {}
    for path, detour in detours.items():
        if path:
            child, _, rest = path.partition(".")
            by_child.setdefault(child, {})[rest] = detour
    view = _shallow(module) if by_child else module
    for child, inner in by_child.items():
        view._modules[child] = rewired(module.get_submodule(child), inner)
    if "" in detours:
        layer, view = view, _shallow(view)
        vars(view)["forward"] = partial(detours[""], layer)
    return view


def afterwards(change: Callable[[Any], Any]) -> Detour:
    """A detour that runs the layer, and passes on what `change` makes of its output."""
    return lambda layer, *arguments, **named: change(layer(*arguments, **named))


def instead(output: Any) -> Detour:
    """A detour that skips the layer."""
    return lambda *_, **__: output


def restructurable(module: nn.Module) -> nn.Module:
    """A copy whose modules and parameters may be replaced. The tensors are still shared."""
    view = _shallow(module)
    view._modules.update({k: restructurable(v) for k, v in view._modules.items() if v is not None})
    return view


def _shallow(module: nn.Module) -> nn.Module:
    view = object.__new__(type(module))  # `copy.copy` would recompile a graph, and take it over
    own = {"_modules": dict(module._modules), "_parameters": dict(module._parameters)}
    vars(view).update(vars(module) | own)
    return view
