"""The text of a user's block, from which any process can make its entry."""

import ast
import hashlib
from dataclasses import dataclass, replace
from functools import cache, cached_property
from types import ModuleType

import torch

from convscope.blocks.catalogue import CARRIED, Entry
from convscope.errors import InputError
from convscope.usercode import Files
from convscope.usercode.importing import import_carried
from convscope.usercode.running import describe


@dataclass(frozen=True)
class BlockCode:
    """A module that registers blocks, with the neighbours that it imports."""

    module: str
    files: Files

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        return _digest((self.module, sorted(self.files.items())))

    @cached_property
    def version(self) -> str:
        """A digest that comments and layout do not change."""
        scripts = (text for path, text in self.files.items() if path.endswith(".py"))
        settings = (text for path, text in self.files.items() if not path.endswith(".py"))
        return _digest(sorted([*(ast.unparse(ast.parse(text)) for text in scripts), *settings]))

    @cached_property
    def uses_view(self) -> bool:
        """Whether it may call `Tensor.view`. A pickle may, since it cannot be read."""
        return any(word in text for text in self.files.values() for word in (".view", "pickle."))

    def path_of(self, module: str) -> str | None:
        stem = module.replace(".", "/")
        return next((p for p in (f"{stem}.py", f"{stem}/__init__.py") if p in self.files), None)

    @property
    def path(self) -> str:
        return self.path_of(self.module) or self.module

    def run(self) -> ModuleType:
        """Imports the module, once a process. An error gives its file and line."""
        try:
            with torch.device("cpu"):
                return import_carried(self.files, self.module)
        except (Exception, SystemExit) as error:
            raise InputError(describe(error).replace("InputError: ", "") + ".") from error


@cache
def entries_in(code: BlockCode) -> dict[str, Entry]:
    """Runs the code, and returns the blocks that it registers."""
    registered = CARRIED.get(code.run().__name__, {})
    return {name: replace(entry, code=code) for name, entry in registered.items()}


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
