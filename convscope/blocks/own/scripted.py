"""Writes a block that a script or notebook has registered as a file of its own.

The file holds the class and what it refers to, and none of the rest of the script.
"""

import ast
import base64
import inspect
import linecache
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from torch import Tensor

from convscope.blocks.catalogue import Entry
from convscope.blocks.options import Help
from convscope.blocks.own.code import BlockCode, entries_in
from convscope.errors import InputError, first_line
from convscope.internals.cloudpickle import CopyingPickler
from convscope.usercode.collecting import collect
from convscope.usercode.slicing import used_names

INSTALLED = (*sysconfig.get_paths().values(), str(Path(__file__).parents[2]))
PICKLED = "# A pickle of compiled code, which cannot be shown.\n"

Namespace = Mapping[str, Any]
_written: dict[Entry, tuple["_Writer", Entry | str]] = {}


class _NoSourceError(Exception):
    """Python has kept no text for something, or the text would not mean the same on its own."""


def as_carried(live: Entry) -> Entry | str:
    """The entry, run from its own file, or why there can be none.

    The file is written anew once a name in it is redefined.
    """
    if live not in _written or _written[live][0].is_outdated():
        writer = _Writer()
        try:
            _written[live] = writer, _carry(live, writer)
        except InputError as error:
            _written[live] = writer, f"It cannot be sent to a worker. {error}"
    return _written[live][1]


def _carry(live: Entry, writer: "_Writer") -> Entry:
    assert live.module is not None
    with suppress(_NoSourceError, InputError, SyntaxError):
        writer.bind(live.module.__name__, live.module)
        entry = writer.registered(live)
        if _constants(entry.module) == _constants(live.module):
            return entry
    writer.statements = [f"{PICKLED}{live.module.__name__} = {writer.pickled(live.module)}"]
    return writer.registered(live)


class _Writer:
    def __init__(self) -> None:
        self.statements: list[str] = []
        self._imports: set[str] = set()
        self._neighbours: dict[str, str] = {}
        self._bound: dict[str, Any] = {}
        self._lookups: list[tuple[Namespace, str, Any, str | None]] = []

    def is_outdated(self) -> bool:
        return any(
            space.get(name) is not value or _literal(value) != literal
            for space, name, value, literal in self._lookups
        )

    def registered(self, live: Entry) -> Entry:
        assert live.module is not None
        helps = (f"{key!r}: {self._help(option.help)}" for key, option in live.options.items())
        arguments = [
            live.module.__name__,
            *map(repr, (live.name, live.title, live.family.value, live.sentence)),
            f"paper={live.paper!r}",
            f"url={live.url!r}",
            f"options={{{', '.join(helps)}}}",
            f"flat={live.flat!r}",
        ]
        imports = [
            *sorted(self._imports),
            "from convscope.blocks.catalogue import register",
            "from convscope.blocks.options import Help",
        ]
        call = "register(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")\n"
        text = "\n\n\n".join(["\n".join(imports), *self.statements, call])
        module = f"registered_{live.name.replace('-', '_')}"
        return entries_in(BlockCode(module, self._neighbours | {f"{module}.py": text}))[live.name]

    def bind(self, name: str, value: Any) -> None:
        """Adds the statement that gives `name` its value, after those that it needs."""
        if name in self._bound:
            if self._bound[name] is not value:
                raise _NoSourceError
            return
        self._bound[name] = value
        if isinstance(value, ModuleType):
            self._import(name, value)
        elif home := _installed_home(value):
            alias = "" if name == value.__name__ else f" as {name}"
            self._imports.add(f"from {home} import {value.__name__}{alias}")
        elif inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value)):
            self._define(name, value)
        elif literal := _literal(value):
            self.statements.append(f"{name} = {literal}")
        elif isinstance(value, Tensor):
            self._imports.add("import torch")
            self.statements.append(f"{name} = torch.tensor({value.tolist()}, dtype={value.dtype})")
        else:
            self.statements.append(f"{PICKLED}{name} = {self.pickled(value)}")

    def pickled(self, value: Any) -> str:
        """An expression for a value that has no text."""
        file = BytesIO()
        try:
            CopyingPickler(file).dump(value)
        except Exception as error:
            raise InputError(
                f"Pickling fails: {first_line(error)}. Write it as a file in the folder "
                "`CONVSCOPE_BLOCKS`."
            ) from error
        self._imports |= {"import base64", "import pickle"}
        return f"pickle.loads(base64.b64decode({base64.b64encode(file.getvalue()).decode()!r}))"

    def _help(self, help: Help) -> str:
        return self.pickled(help) if help.unused else repr(help)

    def _import(self, name: str, module: ModuleType) -> None:
        if not _is_installed(module):
            files, imported = collect(Path(inspect.getfile(module)))
            self._neighbours |= files
        else:
            imported = module.__name__
        self._imports.add(f"import {imported}" + ("" if imported == name else f" as {name}"))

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
                self._lookups.append((space, used, space.get(used), _literal(space.get(used))))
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
            raise _NoSourceError from None
        number = index + 1
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == value.__name__:
            first = min(part.lineno for part in (node, *node.decorator_list))
            if first <= number <= (node.end_lineno or first):
                written = "".join(lines[first - 1 : node.end_lineno]).rstrip()
                return ast.unparse(node) if node.col_offset else written
    raise _NoSourceError


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            values[name] = cell.cell_contents
    return values


def _constants(kind: Any) -> dict[str, str | None]:
    """A class's attributes, which a script may have set after defining it."""
    return {key: _literal(value) for key, value in vars(kind).items() if not key.startswith("__")}


def _literal(value: Any) -> str | None:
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
        and _is_installed(module)
        and vars(module).get(getattr(value, "__name__", "")) is value
    ):
        return module.__name__
    return None


def _is_installed(module: ModuleType) -> bool:
    if module.__name__ == "__main__":
        return False
    file = vars(module).get("__file__")
    return not file or "site-packages" in file or file.startswith(INSTALLED)
