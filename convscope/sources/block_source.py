"""Gathers the real source of some blocks, with all that it refers to, as one text."""

import ast
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from convscope.usercode.slicing import IMPORTS, bound_names

PACKAGE = "convscope"


@dataclass(frozen=True)
class _Binding:
    """A top-level name of a block file: defined there, imported from outside, or from `origin`."""

    text: str = ""
    uses: tuple[str, ...] = ()
    is_import: bool = False
    origin: str = ""


def gather(wanted: Iterable[Callable[..., object]]) -> tuple[set[str], list[str]]:
    """The import lines, and the definitions, each after those that it needs."""
    return gather_names((each.__module__, each.__name__) for each in wanted)


def gather_names(wanted: Iterable[tuple[str, str]]) -> tuple[set[str], list[str]]:
    """As `gather`, for top-level names of any kind, each given after its module."""
    imports: set[str] = set()
    definitions: list[str] = []
    seen: set[tuple[str, str]] = set()

    def visit(module: str, name: str) -> None:
        binding = _bindings(module).get(name)
        if binding is None or (module, name) in seen:
            return
        seen.add((module, name))
        if binding.origin:
            visit(binding.origin, name)
        elif binding.is_import:
            imports.add(binding.text)
        else:
            for used in binding.uses:
                visit(module, used)
            if binding.text not in definitions:
                definitions.append(binding.text)

    for module, name in wanted:
        visit(module, name)
    return imports, definitions


@cache
def _bindings(module: str) -> dict[str, _Binding]:
    source = inspect.getsource(import_module(module))
    lines = source.splitlines()
    bindings = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = getattr(node, "module", None) or ""
            for alias in node.names:
                text = (f"from {origin} " if origin else "") + f"import {ast.unparse(alias)}"
                inside = origin if origin.startswith(PACKAGE) else ""
                bindings[alias.asname or alias.name.split(".")[0]] = _Binding(
                    text, (), True, inside
                )
            continue
        names = [child for child in ast.walk(node) if isinstance(child, ast.Name)]
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            defined = [node.name]
            first = min(n.lineno for n in (node, *node.decorator_list))
        else:
            defined = [n.id for n in names if isinstance(n.ctx, ast.Store)]
            first = node.lineno
        text = "\n".join(lines[first - 1 : node.end_lineno])
        bindings |= dict.fromkeys(defined, _Binding(text, tuple(name.id for name in names)))
    return bindings


def has_clash(text: str) -> bool:
    """Whether a file gives some top-level name two meanings."""
    meanings: dict[str, object] = {}
    for node in ast.parse(text).body:
        imported = _imported_as(node) if isinstance(node, IMPORTS) else {}
        for name in bound_names(node):
            meaning = imported.get(name, node)
            if meanings.setdefault(name, meaning) != meaning:
                return True
    return False


def _imported_as(node: ast.Import | ast.ImportFrom) -> dict[str, str]:
    """The dotted name of what an import binds to each name."""
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    tops = (alias.name.partition(".")[0] for alias in node.names if not alias.asname)
    return {top: top for top in tops} | {a.asname: a.name for a in node.names if a.asname}
