"""Writes users' Python blocks into a standalone file, with the helpers and imports that they use.

Their statements are pasted where that keeps their meaning. Where it would not, as when two files
give one name to different things, their files are included whole and imported apart.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec

from convscope.blocks import Entry
from convscope.blocks.own.code import BlockCode
from convscope.errors import InputError
from convscope.sources.block_source import PACKAGE, gather_names
from convscope.sources.protocol import PythonCode
from convscope.usercode.importing import import_carried
from convscope.usercode.slicing import IMPORTS, bound_names, needed_part

REGISTERING = {"register", "Family", "Help"}


class _CannotPasteError(Exception):
    pass


Written = tuple[PythonCode, dict[str, str]]  # the code, and what it calls each block


def pasted(entries: Sequence[Entry], beside: PythonCode) -> Written | None:
    """Adds the blocks' statements to `beside`. Returns None where they cannot stand in one file."""
    names = {entry.name: _class_name(entry) for entry in entries}
    paste = _Paste(beside)
    try:
        for entry in entries:
            assert entry.code is not None
            paste.add(entry.code, entry.code.module, names[entry.name])
        return paste.checked()._replace(helpers=beside.helpers), names
    except _CannotPasteError:
        return None


def included(entries: Sequence[Entry], beside: PythonCode) -> Written:
    """Adds the blocks' files to `beside` as text, each imported under a package of its own."""
    names = {entry.name: f"block_{number}" for number, entry in enumerate(entries, 1)}
    makers = [_maker(entry, names[entry.name]) for entry in entries]
    helpers = (*beside.helpers, import_carried)
    return beside._replace(definitions=[*beside.definitions, *makers], helpers=helpers), names


class _Paste:
    def __init__(self, beside: PythonCode) -> None:
        self._imports = set(beside.imports)
        self._definitions = list(beside.definitions)
        self._seen: set[tuple[BlockCode, str, str]] = set()

    def add(self, code: BlockCode, module: str, name: str) -> None:
        if (code, module, name) in self._seen:
            return
        self._seen.add((code, module, name))
        text = code.files.get(code.path_of(module) or "", "")
        statements = ast.parse(needed_part(text, name)).body
        if not any(name in bound_names(node) for node in statements):
            raise _CannotPasteError  # it is a module
        lines = text.split("\n")
        for node in statements:
            if isinstance(node, IMPORTS):
                self._add_import(code, node)
                continue
            if any(_is_ours(origin, code) for origin, _ in _imports_in(node)):
                raise _CannotPasteError
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            self._define("\n".join(lines[first - 1 : node.end_lineno]))

    def checked(self) -> PythonCode:
        """Runs the result, since statements in another order may need what is not yet there."""
        text = "\n".join([*self._imports, *self._definitions])
        try:
            exec(compile(text, "export", "exec", dont_inherit=True), {"__name__": __name__})
        except Exception:
            raise _CannotPasteError from None
        return PythonCode(self._imports, self._definitions, "")

    def _add_import(self, code: BlockCode, node: ast.Import | ast.ImportFrom) -> None:
        for alias, (origin, name) in zip(node.names, _imports_in(node), strict=True):
            if origin == "__future__" or _is_registering(origin, name):
                continue
            if name == "*" or (_is_ours(origin, code) and (alias.asname or not name)):
                raise _CannotPasteError
            if _is_convscope(origin):
                imports, definitions = gather_names([(origin, name)])
                if not definitions:
                    raise _CannotPasteError
                self._imports |= imports
                for definition in definitions:
                    self._define(definition)
            elif _is_ours(origin, code):
                self.add(code, origin, name)
            else:
                start = f"from {origin} " if name else ""
                self._imports.add(f"{start}import {ast.unparse(alias)}")

    def _define(self, text: str) -> None:
        if text not in self._definitions:
            self._definitions.append(text)


def _maker(entry: Entry, function: str) -> str:
    """A function that makes the block from its own files."""
    assert entry.code is not None
    files = dict(entry.code.files)
    wanted: dict[str, set[str]] = defaultdict(set)
    for path in [path for path in files if path.endswith(".py")]:
        files[path] = _without_registering(files[path])
        for origin, name in _imports_in(ast.parse(files[path])):
            for module, names in _our_names(origin, name):
                wanted[module].update(names)
    for module, names in wanted.items():
        imports, definitions = gather_names((module, name) for name in sorted(names))
        text = "\n\n\n".join(["\n".join(sorted(imports)), *definitions])
        files[module.replace(".", "/") + ".py"] = text
    constant = f"{function.upper()}_FILES"
    listed = "".join(f"    {path!r}: (\n{_quoted(text)}    ),\n" for path, text in files.items())
    module = entry.code.module
    return (
        f"{constant} = {{\n{listed}}}\n\n\ndef {function}(**options):\n"
        f"    return import_carried({constant}, {module!r}).{_class_name(entry)}(**options)"
    )


def _our_names(origin: str, name: str) -> Iterator[tuple[str, Iterable[str]]]:
    """The module of Convscope's that an import reaches, and the names that it may use in it."""
    if not _is_convscope(origin):
        return
    is_package = hasattr(import_module(origin), "__path__")
    if is_package and find_spec(f"{origin}.{name}"):
        yield from _our_names(f"{origin}.{name}", "")
    elif name in ("", "*"):
        yield origin, vars(sys.modules[origin]).keys() - REGISTERING
    else:
        yield origin, [name]


def _without_registering(text: str) -> str:
    """Leaves out the statements that only Convscope needs."""
    kept: list[ast.stmt] = []
    dropped: set[str] = set()
    for node in ast.parse(text).body:
        if isinstance(node, ast.ImportFrom):
            unwanted = [a for a in node.names if _is_registering(node.module or "", a.name)]
            dropped |= {alias.asname or alias.name for alias in unwanted}
            node.names = [alias for alias in node.names if alias not in unwanted]
            kept += [node] if node.names else []
        elif dropped.isdisjoint(part.id for part in ast.walk(node) if isinstance(part, ast.Name)):
            kept.append(node)
        else:
            dropped |= bound_names(node)
    return ast.unparse(ast.Module(kept, []))


def _class_name(entry: Entry) -> str:
    """The name by which the registering file knows the class."""
    assert entry.code is not None
    names = (name for name, value in vars(entry.code.run()).items() if value is entry.module)
    if name := next(names, None):
        return name
    raise InputError(
        f"The block `{entry.name}` cannot be exported, since its class has no name at the top of "
        f"`{entry.code.path}`. Give it one."
    )


def _imports_in(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each import as a module and the name that is taken from it, if any."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = "." * node.level + (node.module or "")
            yield from ((origin, alias.name) for alias in node.names)


def _is_convscope(module: str) -> bool:
    return module.partition(".")[0] == PACKAGE


def _is_registering(module: str, name: str) -> bool:
    return _is_convscope(module) and name in REGISTERING


def _is_ours(module: str, code: BlockCode) -> bool:
    """Whether a module is Convscope's or a neighbour, neither of which the file can import."""
    top = module.partition(".")[0]
    neighbours = {path.removesuffix(".py").partition("/")[0] for path in code.files}
    return top in ("", PACKAGE, *neighbours)


def _quoted(text: str) -> str:
    return "".join(f"        {line!r}\n" for line in text.splitlines(keepends=True) or [""])
