"""Where a network comes from. Each kind of source is one module in this package."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from convscope.errors import InputError
from convscope.sources.protocol import Source

__all__ = ["Source", "as_source", "source_kind"]


def as_source(value: Any) -> Source:
    """The source that an architecture, a name such as `timm:resnet18`, or stored data means."""
    if isinstance(value, Source):
        return value
    if kind := source_kind(value):
        return kind.read(value)
    raise InputError(f"`{str(value)[:80]}` is neither an architecture nor a library's network.")


def source_kind(value: Any) -> type[Source] | None:
    return next((kind for kind in _kinds() if kind.recognises(value)), None)


@cache
def _kinds() -> list[type[Source]]:
    modules = (import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__))
    return [module.SOURCE for module in modules if hasattr(module, "SOURCE")]
