"""Copies a Python file with the neighbours that it imports, by reading them. Nothing is run."""

import ast
import sys
import tokenize
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from convscope.errors import InputError, first_line
from convscope.units import bytes_text
from convscope.usercode.slicing import DEFINITIONS, needed_part

MAX_BYTES = 5 * 10**6
SETTINGS = (".json", ".yaml", ".yml", ".toml", ".cfg", ".ini", ".txt")
MAX_SETTINGS_BYTES = 10**5


def collect(path: Path, name: str | None = None) -> tuple[dict[str, str], str]:
    """Returns the files by their paths, and the dotted name of the one at `path` among them.

    With a `name`, that file is cut down to what the name needs, unless another imports it.
    """
    path = path.resolve()
    text = read_python(path)
    root = _package_root(path, text)
    parts = (*path.parent.relative_to(root).parts, path.stem.replace(".", "_"))
    module = ".".join(parts).removesuffix(".__init__")
    own = "/".join(parts) + ".py"
    for content in (needed_part(text, name), text) if name else (text,):
        collector = _Collector(path.parent, root)
        collector.add(own, content, path.parent)
        collector.follow(module.rpartition(".")[0])
        if own not in collector.imported:
            break
    return collector.files, module


def defined_names(tree: ast.Module) -> list[str]:
    """A file's public classes and functions, in their order."""
    nodes = (node for node in tree.body if isinstance(node, DEFINITIONS))
    return [node.name for node in nodes if not node.name.startswith("_")]


class _Collector:
    def __init__(self, folder: Path, root: Path) -> None:
        self.files: dict[str, str] = {}
        self.imported: set[str] = set()
        self._beside = [folder, root]
        # A project's top folder is on the path of its scripts, or they put it there.
        above = [Path.cwd()] if folder.is_relative_to(Path.cwd()) else []
        self._further = [root.parent, *above]

    def add(self, place: str, text: str, folder: Path) -> None:
        self.files[place] = text
        if sum(map(len, self.files.values())) > MAX_BYTES:
            raise InputError(
                f"The code imports more than {bytes_text(MAX_BYTES)} of its neighbours. Move the "
                "network into a smaller file, or install the rest as a package."
            )
        for node in ast.walk(ast.parse(text)):
            for module in _imported_by(node, place.split("/")[:-1]):
                self.follow(module)
            if isinstance(node, ast.Constant) and str(node.value).endswith(SETTINGS):
                self._add_settings(str(node.value), folder)

    def follow(self, module: str) -> None:
        """Adds a module and the packages that it is in, if they are neighbours."""
        parts = module.split(".")
        home = self._home_of(parts[0]) if module else None
        if home is None:
            return
        for depth in range(1, len(parts) + 1):
            stem = "/".join(parts[:depth])
            for place in (f"{stem}/__init__.py", f"{stem}.py"):
                if (home / place).is_file():
                    self.imported.add(place)
                    if place not in self.files:
                        self.add(place, read_python(home / place), (home / place).parent)
                    break

    def _home_of(self, top: str) -> Path | None:
        """As in Python, only a module or a true package beside the file hides an installed one."""
        if top in sys.stdlib_module_names or top == "convscope":
            return None
        for folder in self._beside:
            if (folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file():
                return folder
        folders = [*self._beside, *self._further]
        elsewhere = [entry for entry in sys.path if Path(entry).resolve() not in folders]
        if PathFinder.find_spec(top, elsewhere):
            return None
        return next((f for f in folders if (f / f"{top}.py").is_file() or (f / top).is_dir()), None)

    def _add_settings(self, name: str, folder: Path) -> None:
        """A small text file that the code names, such as `config.json`, is carried too."""
        if "\n" in name or len(name) > 200:
            return
        for file in (folder / name, Path(name)):
            if (
                not Path(name).anchor
                and file.is_file()
                and file.stat().st_size < MAX_SETTINGS_BYTES
            ):
                self.files.setdefault(file.name, file.read_text("utf-8", "replace"))


def _imported_by(node: ast.AST, package: list[str]) -> Iterator[str]:
    """The modules that a statement may import. What follows `from … import` may be one."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = package[: len(package) + 1 - node.level] if node.level else []
        base = [*start, *filter(None, [node.module])]
        yield from (".".join([*base, alias.name]).removesuffix(".*") for alias in node.names)


def _package_root(path: Path, text: str) -> Path:
    """The folder from which the file is imported. Without relative imports, that is its own."""
    nodes = ast.walk(ast.parse(text))
    levels = [node.level for node in nodes if isinstance(node, ast.ImportFrom) and node.level]
    if not levels and path.name != "__init__.py":
        return path.parent
    root = path.parents[min(max(levels, default=1), len(path.parents) - 1)]
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return root


def read_python(path: Path) -> str:
    """A file's text, once it is known to be valid Python."""
    try:
        with tokenize.open(path) as file:
            text = file.read(MAX_BYTES + 1)
        ast.parse(text)
    except SyntaxError as error:
        raise InputError(f"`{path.name}`, line {error.lineno or 1}: {error.msg}.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"`{path.name}` cannot be read: {first_line(error)}.") from None
    return text
