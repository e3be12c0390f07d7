"""The list of blocks, from which forms, validation, docs and generic tests are derived."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, get_type_hints

from torch import nn

from convscope.blocks.options import COMMON, Help, Option

# Constructor arguments that come from the network around a block, never from the user.
INFERRED = ("in_channels", "in_shape", "in_shapes", "classes")


class Family(StrEnum):
    BASIC = "Basic"
    POOLING = "Pooling and dropout"
    BRANCHED = "Multi-branch"
    RESIDUAL = "Residual and dense"
    ATTENTION = "Attention"
    LIGHT = "Light"
    WIRING = "Joins and heads"
    OWN = "Your own"


@dataclass(frozen=True, eq=False)
class Entry:
    """One kind of block: a Python `module`, or an arrangement of other blocks in `layers`."""

    name: str
    title: str
    family: Family
    sentence: str
    paper: str = ""
    options: Mapping[str, Option] = field(default_factory=dict)
    module: type[nn.Module] | None = None
    layers: tuple[Any, ...] = ()
    joins: bool = False  # takes two or more inputs
    flat: bool = False  # also takes a flat vector, where most blocks need feature maps
    url: str = ""  # the paper on arXiv, or its DOI


CATALOGUE: dict[str, Entry] = {}


def register(
    module: type[nn.Module],
    name: str,
    title: str,
    family: Family,
    sentence: str,
    *,
    paper: str = "",
    url: str = "",
    options: Mapping[str, Help] | None = None,
    flat: bool = False,
) -> None:
    """Adds a block. Its options are its constructor's arguments, with their types and defaults.

    `options` explains and bounds those that `COMMON` does not. A block whose `forward` takes
    `*inputs` is a join.
    """
    helps = {**COMMON, **(options or {})}
    types = get_type_hints(module.__init__)
    typed = {
        key: Option(key, types[key], parameter.default, helps[key])
        for key, parameter in inspect.signature(module).parameters.items()
        if key not in INFERRED and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    }
    joins = inspect.getfullargspec(module.forward).varargs is not None
    CATALOGUE[name] = Entry(
        name, title, family, sentence, paper, typed, module, (), joins, flat, url
    )
