"""Imports modules from text. Exported Python files hold this code too."""

import builtins
import hashlib
import importlib
import importlib.util
import io
import linecache
import os
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

PACKAGE_PREFIX = "carried_"


def import_carried(files: Mapping[str, str], module: str) -> ModuleType:
    """Imports a module from among `files`, which are texts by their paths.

    Each set of files is a package of its own, so two that both have a `utils.py` do not collide.
    """
    digest = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()
    package = PACKAGE_PREFIX + digest[:12]
    if package not in sys.modules:
        sys.meta_path.insert(0, CarriedFiles(package, files))
    return importlib.import_module(f"{package}.{module}")


class CarriedFiles:
    """The finder and loader for one set of files. Their `import` and `open` look there first."""

    def __init__(self, package: str, files: Mapping[str, str]) -> None:
        self.package = package
        self.files = files

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, inner = name.partition(".")
        if package != self.package or not self.has_module(inner):
            return None
        is_package = f"{inner.replace('.', '/')}.py" not in self.files
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def has_module(self, name: str) -> bool:
        stem = name.replace(".", "/")
        return not name or any(p == f"{stem}.py" or p.startswith(f"{stem}/") for p in self.files)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        stem = module.__name__.partition(".")[2].replace(".", "/")
        path = f"{stem}/__init__.py" if hasattr(module, "__path__") else f"{stem}.py"
        text = self.files.get(path, "")
        module.__file__ = place = f"{self.package}/{path}"
        linecache.cache[place] = (len(text), None, text.splitlines(keepends=True), place)
        own = {"__import__": self.import_, "open": self.open}
        vars(module)["__builtins__"] = vars(builtins) | own
        arguments = sys.argv
        sys.argv = [place]  # so that a script's argparse gives its defaults
        try:
            exec(compile(text, place, "exec", dont_inherit=True), vars(module))
        finally:
            sys.argv = arguments

    def import_(
        self, name: str, scope: Any = None, _: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self.has_module(top):
            return builtins.__import__(name, scope, None, fromlist, level)
        module = builtins.__import__(f"{self.package}.{name}", scope, None, fromlist)
        return module if fromlist else sys.modules[f"{self.package}.{top}"]

    def open(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        text = self.files.get(os.path.basename(str(file)))  # noqa: PTH119
        if text is None or mode not in ("r", "rt", "rb"):
            return builtins.open(file, mode, *arguments, **options)  # noqa: PTH123
        return io.BytesIO(text.encode()) if mode == "rb" else io.StringIO(text)
