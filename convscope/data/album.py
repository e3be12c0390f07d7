"""Images that are collected class by class, by upload or camera, before they are a data set."""

import hashlib
import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from convscope.data.images import read_image
from convscope.data.importers.importing import Labelled
from convscope.data.importers.layout import Item
from convscope.data.importers.listing import (
    USUAL_LIMITS,
    Files,
    Limits,
    Opener,
    open_file,
    plain_path,
)
from convscope.errors import InputError
from convscope.files import write_atomically, writing_in

NAME_FILE = "name.txt"
IMAGE_SUFFIX = ".image"
LONGEST_NAME = 60


@dataclass(frozen=True)
class Album:
    """Images by class, in a folder that outlasts a refresh. No user's word becomes a path."""

    folder: Path
    limits: Limits = field(default=USUAL_LIMITS, kw_only=True)

    def classes(self) -> dict[str, list[Path]]:
        """Each class's files, both in the order in which they were added."""
        return {
            path.read_text("utf-8"): sorted(path.parent.glob(f"*{IMAGE_SUFFIX}"), key=_age)
            for path in sorted(self.folder.glob(f"*/{NAME_FILE}"), key=_age)
        }

    def add_class(self, name: str) -> str:
        name = " ".join(name.split())
        if not 1 <= len(name) <= LONGEST_NAME:
            raise InputError(f"A class needs a name of 1 to {LONGEST_NAME} characters.")
        if name not in self.classes():
            write_atomically(self._home(name) / NAME_FILE, name.encode())
        return name

    def add(self, label: str, file_name: str, content: bytes) -> None:
        read_image(content, f"`{file_name}`", min_side=1, max_pixels=self.limits.pixels)
        path = self._home(self.add_class(label)) / _digest(content)
        write_atomically(path.with_suffix(".txt"), file_name.encode())
        write_atomically(path.with_suffix(IMAGE_SUFFIX), content)

    def remove_last(self, label: str) -> None:
        with writing_in(self.folder):
            for path in self.classes().get(label, [])[-1:]:
                path.unlink()

    def remove_class(self, label: str) -> None:
        shutil.rmtree(self._home(label), ignore_errors=True)

    def contents(self) -> tuple[Files, Labelled]:
        files: dict[PurePosixPath, Opener] = {}
        items = []
        for label, paths in self.classes().items():
            for path in paths:
                name = plain_path(path.with_suffix(".txt").read_text("utf-8")).name
                shown = PurePosixPath(f"{label}/{name}")
                if shown in files:  # cameras reuse names
                    shown = PurePosixPath(f"{label}/{path.stem}/{name}")
                files[shown] = partial(open_file, path)
                items.append(Item(shown, label))
        return Files(files, limits=self.limits), Labelled(items, "the classes that you filled")

    def _home(self, label: str) -> Path:
        return self.folder / _digest(label.encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _age(path: Path) -> tuple[int, str]:
    return path.stat().st_mtime_ns, path.name
