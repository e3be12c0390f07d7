"""Convscope: a laboratory for convolutional networks.

The public names are listed in `__init__.pyi`. Each is imported when it is first used, since most
of them need PyTorch.
"""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path


@cache
def _homes() -> dict[str, str]:
    stub = ast.parse(Path(__file__).with_name("__init__.pyi").read_bytes())
    imports = (line for line in stub.body if isinstance(line, ast.ImportFrom))
    return {alias.name: str(line.module) for line in imports for alias in line.names}


def __dir__() -> list[str]:
    return list(_homes())


def __getattr__(name: str) -> object:
    if name == "__all__":
        return list(_homes())
    if name not in _homes():
        raise AttributeError(f"module 'convscope' has no attribute {name!r}")
    progress = import_module("convscope.notebook.progress")
    return progress.with_progress_bar(getattr(import_module(_homes()[name]), name))
