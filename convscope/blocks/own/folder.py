"""Loads the blocks in the folder `CONVSCOPE_BLOCKS`, and again whenever a file has changed."""

import logging
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from convscope.blocks.catalogue import Entry
from convscope.blocks.own.code import BlockCode, entries_in
from convscope.errors import InputError
from convscope.usercode.collecting import collect

VARIABLE = "CONVSCOPE_BLOCKS"

Stamp = tuple[int, int] | None


class Problem(NamedTuple):
    """Why a file is left out. Its `text` tells which blocks it was meant to hold."""

    message: str
    text: str = ""


@dataclass
class Folder:
    """A folder as it was when it was last read."""

    path: Path | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    stamps: dict[Path, Stamp] = field(default_factory=dict)

    def has_changed(self) -> bool:
        if not self.stamps.keys() >= set(self._scripts()):
            return True
        return any(_stamp(path) != stamp for path, stamp in self.stamps.items())

    def read(self) -> None:
        if self.path is None:
            return
        self._watch([self.path, *self._scripts()])
        if not os.path.isdir(self.path):  # noqa: PTH112 (pathlib's may raise)
            self.problems.append(Problem(f"`{VARIABLE}` is `{self.path}`, which is no folder."))
        for script in self._scripts():
            try:
                self._load(script)
            except InputError as error:
                # It may have failed at a neighbour, before that one was known to be needed.
                self._watch(self.path.glob("*/*.py"))
                message = f"{error} So the blocks in `{script.name}` are left out."
                self.problems.append(Problem(message, _text_of(script)))

    def _load(self, script: Path) -> None:
        files, module = collect(script)
        self._watch(script.parents[module.count(".")] / place for place in files)
        for name, entry in entries_in(BlockCode(module, files)).items():
            first = self.entries.setdefault(name, entry)
            if first is not entry:
                clash = f"The name `{name}` is taken by {first.place}. Choose another."
                self.problems.append(Problem(f"{entry.place}: {clash}"))

    def _scripts(self) -> list[Path]:
        """Hidden files are editors' and systems' own."""
        found = self.path.glob("[!.]*.py") if self.path else ()
        return sorted(found, key=lambda path: path.stem)

    def _watch(self, paths: Iterable[Path]) -> None:
        self.stamps = {path: _stamp(path) for path in paths} | self.stamps


_lock = threading.RLock()
_folder = Folder()


def current_folder() -> Folder:
    """The folder's blocks as its files are now. Each problem is logged when it first appears."""
    global _folder
    setting = os.environ.get(VARIABLE)
    path = Path(os.path.expanduser(setting)).absolute() if setting else None  # noqa: PTH111
    with _lock:
        if path != _folder.path or _folder.has_changed():
            logged = {problem.message for problem in _folder.problems}
            _folder = Folder(path)
            _folder.read()
            for problem in _folder.problems:
                if problem.message not in logged:
                    logging.getLogger(__name__).warning(problem.message)
        return _folder


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""
