"""The networks that ship."""

from functools import cache
from pathlib import Path

from convscope.architecture.schema import Architecture
from convscope.architecture.yaml_format import from_yaml
from convscope.errors import InputError, suggestion
from convscope.resources import GALLERY

SECTIONS = ("starters", "classic", "papers")


@cache
def _files() -> dict[str, Path]:
    paths = (path for section in SECTIONS for path in sorted((GALLERY / section).glob("*.yaml")))
    return {path.stem: path for path in paths}


def names(section: str | None = None) -> list[str]:
    return [name for name, path in _files().items() if section in (None, path.parent.name)]


@cache
def load(name: str) -> Architecture:
    if name not in _files():
        raise InputError(f"The gallery has no network `{name}`.{suggestion(name, _files())}")
    return from_yaml(_files()[name].read_bytes())
