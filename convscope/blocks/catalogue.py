"""The list of blocks, from which forms, validation, docs and generic tests are derived."""

import inspect
import re
import traceback
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import nn

from convscope.blocks.options import Help, Option
from convscope.blocks.signature import options_of
from convscope.errors import InputError
from convscope.usercode.importing import PACKAGE_PREFIX

if TYPE_CHECKING:
    from convscope.blocks.own.code import BlockCode

ARRANGEMENTS = Path(__file__).parent / "arrangements"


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
    place: str = ""  # the file and line that register it
    code: "BlockCode | None" = None  # of a user's Python block


CATALOGUE: dict[str, Entry] = {}  # the Python blocks that ship
SCRIPTED: dict[str, Entry] = {}  # those that a script or notebook has registered
CARRIED: dict[str, dict[str, Entry]] = defaultdict(dict)  # those run from text, by their module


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
    if not (inspect.isclass(module) and issubclass(module, nn.Module)):
        raise InputError("`register` takes the block's class first, a subclass of `nn.Module`.")
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,29}", name):
        raise InputError(
            f"The name `{name}` must be up to 30 lower-case letters, digits and dashes, starting "
            "with a letter."
        )
    if name in CATALOGUE or (ARRANGEMENTS / f"{name}.yaml").exists():
        raise InputError(f"The name `{name}` is taken by a block of Convscope's. Choose another.")
    if family not in list(Family):
        raise InputError(f"The family must be like `Family.BASIC`, not `{family}`.")
    importer, place = _importer()
    entry = Entry(
        name,
        title,
        Family(family),
        sentence,
        paper,
        options_of(module, options or {}),
        module,
        joins=inspect.getfullargspec(inspect.unwrap(module.forward)).varargs is not None,
        flat=flat,
        url=url,
        place=place,
    )
    if importer.startswith(f"{__package__}."):
        CATALOGUE[name] = entry
    elif not importer.startswith(PACKAGE_PREFIX):
        SCRIPTED[name] = entry
    else:
        first = CARRIED[importer].get(name, entry)
        if first.place != place:  # a file that has failed runs the same line again
            raise InputError(f"The name `{name}` is taken by {first.place}. Choose another.")
        CARRIED[importer][name] = entry


def _importer() -> tuple[str, str]:
    """The module whose top level has led to this call, and the file and line in it."""
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code.co_name == "<module>":
            name = frame.f_globals.get("__name__", "")
            return name, f"`{Path(frame.f_code.co_filename).name}`, line {line}"
    return "", ""
