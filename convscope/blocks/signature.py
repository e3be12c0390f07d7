"""Reads a block's options from its constructor."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, get_origin, get_type_hints

from torch import nn

from convscope.blocks.options import COMMON, MAX_CHANNELS, Help, Option
from convscope.errors import InputError

# Constructor arguments that come from the network around a block, never from the user.
INFERRED = ("in_channels", "in_shape", "in_shapes", "classes")
FIELDS = ("block", "id", "from", "repeat", "stage")  # a layer's own keys, beside its options
PLAIN_TYPES = (bool, int, float, str)
UNEXPLAINED = Help("", -MAX_CHANNELS, MAX_CHANNELS)


def options_of(module: type[nn.Module], helps: Mapping[str, Help]) -> dict[str, Option]:
    """An argument that no form could set, such as a class, keeps its default and is no option."""
    types = get_type_hints(module.__init__)
    parameters = inspect.signature(module).parameters
    for key, help in helps.items():
        if not isinstance(help, Help):
            raise InputError(f"Explain `{key}` with `Help(text, low, high)`.")
    options = {}
    for key, parameter in parameters.items():
        if key in INFERRED or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        default = parameter.default
        if default is parameter.empty:
            raise InputError(
                f"The argument `{key}` of `{module.__name__}` needs a default. Only "
                "`in_channels`, `in_shape` and `classes` are filled in from the network."
            )
        help = _admitting(helps.get(key) or COMMON.get(key, UNEXPLAINED), default)
        candidates = (Option(key, kind, default, help) for kind in (types.get(key), type(default)))
        if option := next(filter(_is_settable, candidates), None):
            if key in FIELDS or key != key.lower():
                raise InputError(
                    f"An option cannot be called `{key}`. Use lower case, and none of "
                    f"{', '.join(FIELDS)}."
                )
            options[key] = option
    return options


def _is_settable(option: Option) -> bool:
    return option.kind in PLAIN_TYPES or get_origin(option.kind) in (Literal, tuple)


def _admitting(help: Help, default: Any) -> Help:
    """Widens the range to the default, which a form could not show otherwise."""
    if type(default) not in (int, float):
        return help
    return replace(help, low=min(help.low, default), high=max(help.high, default))
