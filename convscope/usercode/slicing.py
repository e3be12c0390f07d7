"""Cuts a script down to what one of its names needs, so that importing it starts no training."""

import ast
import symtable
from collections.abc import Iterator

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# With any of these, code can find a definition by its name. The last is `sys.modules[__name__]`.
LOOKUPS = ({"globals"}, {"eval"}, {"vars"}, {"sys", "__name__"})


def needed_part(text: str, name: str) -> str:
    """The text with every top-level statement that `name` does not need blanked out.

    Lines keep their numbers, so that an error still points into the user's own file.
    """
    statements = [node for node in ast.parse(text).body if not _is_main_block(node)]
    imported = {n for s in statements if isinstance(s, IMPORTS) for n in bound_names(s)}
    needed = {name}
    kept: list[ast.stmt] = []

    def is_needed(node: ast.stmt) -> bool:
        looks_up = any(names <= needed for names in LOOKUPS)
        if isinstance(node, DEFINITIONS) and (node.decorator_list or looks_up):
            return True  # a decorator may register it
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            return True
        return bool(bound_names(node) & (needed | {"*"}) or _changed(node) & (needed - imported))

    while True:
        found = [node for node in statements if node not in kept and is_needed(node)]
        if not found:
            break
        kept += found
        needed.update(*map(used_names, found))
    numbers = {number for node in kept for number in _line_numbers(node)}
    lines = (line if n in numbers else "" for n, line in enumerate(text.split("\n"), 1))
    return "\n".join(lines).rstrip() + "\n"


def _is_main_block(node: ast.stmt) -> bool:
    is_if = isinstance(node, ast.If) and not node.orelse
    return is_if and ast.unparse(node).startswith("if __name__ == '__main__':")


def _symbols(node: ast.stmt) -> symtable.SymbolTable:
    return symtable.symtable(ast.unparse(node), "statement", "exec")


def bound_names(node: ast.stmt) -> set[str]:
    """The global names that a statement sets. `*` stands for those of a star import."""
    symbols = _symbols(node).get_symbols()
    names = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    return names | {n.name for n in ast.walk(node) if isinstance(n, ast.alias) and n.name == "*"}


def _changed(node: ast.stmt) -> set[str]:
    """The names that a statement alters in place, as in `CFG["a"] = 1` or `CFG.update(a=1)`."""
    if isinstance(node, ast.If | ast.For | ast.Try):
        inner = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.stmt))
        return set().union(*map(_changed, inner))
    targets: list[ast.expr] = []
    if isinstance(node, ast.Assign):
        targets = node.targets
    elif isinstance(node, ast.AugAssign):
        targets = [node.target]
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        targets = [node.value.func]
    return {_root(t) for t in targets if isinstance(t, ast.Attribute | ast.Subscript)}


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def used_names(node: ast.stmt) -> set[str]:
    """The global names that a statement reads, in it or in any function that it defines."""
    symbols = (symbol for table in _scopes(_symbols(node)) for symbol in table.get_symbols())
    return {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}


def _scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _scopes(child)


def _line_numbers(node: ast.stmt) -> range:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or first) + 1)
