"""Gathers the real source of some blocks, with all that it refers to, as one text."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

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

    for block in wanted:
        visit(block.__module__, block.__name__)
    return imports, definitions


@cache
def _bindings(module: str) -> dict[str, _Binding]:
    source = inspect.getsource(sys.modules[module])
    lines, bindings = source.splitlines(), {}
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
            defined, first = [node.name], min(n.lineno for n in (node, *node.decorator_list))
        else:
            defined, first = [n.id for n in names if isinstance(n.ctx, ast.Store)], node.lineno
        text = "\n".join(lines[first - 1 : node.end_lineno])
        bindings |= dict.fromkeys(defined, _Binding(text, tuple(name.id for name in names)))
    return bindings
