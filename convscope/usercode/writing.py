"""Writes live classes and functions as source again, with all that they refer to."""

import ast
import inspect
import linecache
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from torch import Tensor

from convscope.usercode.collecting import collect
from convscope.usercode.slicing import used_names

INSTALLED = (*sysconfig.get_paths().values(), str(Path(__file__).parents[1]))

Namespace = Mapping[str, Any]


class NoSourceError(Exception):
    """Python has kept no text for something, or the text would not mean the same on its own."""


class Writer:
    """Collects the statements, imports and neighbouring files that some live values need."""

    def __init__(self) -> None:
        self.statements: list[str] = []
        self.imports: set[str] = set()
        self.neighbours: dict[str, str] = {}
        self._bound: dict[str, Any] = {}
        self._lookups: list[tuple[Namespace, str, Any, str | None]] = []

    def is_outdated(self) -> bool:
        return any(
            space.get(name) is not value or literal_of(value) != literal
            for space, name, value, literal in self._lookups
        )

    def bind(self, name: str, value: Any) -> None:
        """Adds the statement that gives `name` its value, after those that it needs."""
        if name in self._bound:
            if self._bound[name] is not value:
                raise NoSourceError
            return
        self._bound[name] = value
        if isinstance(value, ModuleType):
            self._import(name, value)
        elif home := _installed_home(value):
            alias = "" if name == value.__name__ else f" as {name}"
            self.imports.add(f"from {home} import {value.__name__}{alias}")
        elif inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)):
            self._define(name, value)
        elif literal := literal_of(value):
            self.statements.append(f"{name} = {literal}")
        elif isinstance(value, Tensor):
            self.imports.add("import torch")
            self.statements.append(f"{name} = torch.tensor({value.tolist()}, dtype={value.dtype})")
        else:
            self.statements.append(self.without_text(name, value))

    def without_text(self, name: str, value: Any) -> str:
        """The statement for a value that cannot be written out."""
        raise NoSourceError

    def _import(self, name: str, module: ModuleType) -> None:
        if not is_installed(module):
            files, imported = collect(Path(inspect.getfile(module)))
            self.neighbours |= files
        else:
            imported = module.__name__
        self.imports.add(f"import {imported}" + ("" if imported == name else f" as {name}"))

    def _define(self, name: str, value: Any) -> None:
        if name != value.__name__ != "<lambda>":
            self.bind(value.__name__, value)
            self.statements.append(f"{name} = {value.__name__}")
            return
        functions = _functions_of(value)
        text = _source(value, functions)
        closures = dict(item for function in functions for item in _closure(function).items())
        space = functions[0].__globals__ if functions else vars(sys.modules[value.__module__])
        for used in sorted(used_names(ast.parse(text).body[0])):
            if used in closures:
                self.bind(used, closures[used])
            elif used not in ("__name__", "__file__"):
                self._lookups.append((space, used, space.get(used), literal_of(space.get(used))))
                if used in space:
                    self.bind(used, space[used])
        self.statements.append(text)


def _functions_of(value: Any) -> list[FunctionType]:
    """A function itself, or the methods that are written in a class."""
    members = map(inspect.unwrap, vars(value).values() if inspect.isclass(value) else [value])
    functions = (member for member in members if inspect.isfunction(member))
    return [each for each in functions if each.__code__.co_qualname.startswith(value.__qualname__)]


def _source(value: Any, functions: list[FunctionType]) -> str:
    """`inspect` finds no class in a notebook, but its methods know their cell."""
    if functions:
        lines = linecache.getlines(functions[0].__code__.co_filename)
        number = functions[0].__code__.co_firstlineno
    else:
        try:
            lines, index = inspect.findsource(value)
        except (OSError, TypeError):
            raise NoSourceError from None
        number = index + 1
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == value.__name__:
            first = min(part.lineno for part in (node, *node.decorator_list))
            if first <= number <= (node.end_lineno or first):
                written = "".join(lines[first - 1 : node.end_lineno]).rstrip()
                return ast.unparse(node) if node.col_offset else written
    raise NoSourceError


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            values[name] = cell.cell_contents
    return values


def literal_of(value: Any) -> str | None:
    if type(value) in (type(None), bool, int, float, str, bytes, tuple, list, set, dict):
        with suppress(ValueError, SyntaxError):
            ast.literal_eval(repr(value))
            return repr(value)
    return None


def _installed_home(value: Any) -> str | None:
    """The installed module from which a value can be imported by its name."""
    module = sys.modules.get(getattr(value, "__module__", ""))
    if (
        module
        and is_installed(module)
        and vars(module).get(getattr(value, "__name__", "")) is value
    ):
        return module.__name__
    return None


def is_installed(module: ModuleType) -> bool:
    if module.__name__ == "__main__":
        return False
    file = vars(module).get("__file__")
    return not file or "site-packages" in file or file.startswith(INSTALLED)
