"""Finds the image that a label file means, wherever the two were moved since."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from convscope.data import images
from convscope.data.importers.layout import as_uploaded, split_named, wrapper_depth
from convscope.data.importers.listing import is_image, plain_path
from convscope.data.importers.text import LabelError, quoted

MASKS = re.compile(r"segmentation(class|object)\w*")  # Pascal VOC names them as it does its images
ROLES = re.compile(r"(jpeg|png)?images?|imgs?|labels?|annotations?|anns?|xmls?|txts?")

Folders = tuple[str, ...]


class Pictures:
    def __init__(self, files: Iterable[PurePosixPath]) -> None:
        self.paths = [
            path
            for path in files
            if is_image(path)
            and not any(MASKS.fullmatch(folder.lower()) for folder in path.parts[:-1])
        ]
        self._by_stem: dict[str, list[PurePosixPath]] = defaultdict(list)
        self._by_place: dict[tuple[Folders, str], list[PurePosixPath]] = defaultdict(list)
        for path in self.paths:
            self._by_stem[path.stem.casefold()].append(path)
            self._by_place[_place(path.parent), path.stem.casefold()].append(path)
        self._wrappers = self.paths[0].parts[: wrapper_depth(self.paths)] if self.paths else ()
        self._names_repeat = len(self._by_stem) < len(self.paths)

    def split_of(self, path: PurePosixPath) -> str | None:
        """Tells a file's split by its folders, apart from those that hold all the images."""
        pairs = enumerate(zip(path.parts, self._wrappers, strict=False))
        start = next((at for at, (own, other) in pairs if own != other), len(self._wrappers))
        return _split_in(path.parts[start:-1])

    def has_namesake(self, path: PurePosixPath) -> bool:
        return _stem(self._as_named_here(path.stem).name) in self._by_stem

    def find(
        self, name: str, source: PurePosixPath, split: str | None = None, hint: str = ""
    ) -> PurePosixPath:
        """The image that `source` calls `name`, which may be a path on another machine.

        `split` is the one that `source` is about, and `hint` another name that it gives.
        """
        wanted = self._as_named_here(name)
        stem = _stem(wanted.name)
        found = self._by_place.get((_place(source.parent / wanted.parent), stem))
        if not found:
            found = self._by_stem.get(stem, [])
            own = _split_in(wanted.parts[:-1]) or split or self.split_of(source)
            if own and self._names_repeat:  # each split may have a `1.jpg` of its own
                found = [path for path in found if self.split_of(path) in (own, None)]
        if not found:
            raise LabelError(f"there is no image {quoted(wanted.name)}")
        if len(found) == 1:
            return found[0]
        names = {wanted.name.casefold(), plain_path(hint).name.casefold()}

        def likeness(path: PurePosixPath) -> tuple[int, ...]:
            return (
                _shared(path, wanted),
                split is not None and self.split_of(path) == split,
                _shared(path, source),
                path.name == wanted.name,
                path.name.casefold() in names,
                path.stem == wanted.name,
                bool(ROLES.fullmatch(path.parent.name.lower())),
            )

        best, second, *_ = sorted(found, key=likeness, reverse=True)
        if likeness(best) == likeness(second):
            raise LabelError(f"{quoted(wanted.name)} could be `{best}` or `{second}`")
        return best

    def find_for(self, source: PurePosixPath, stated: str) -> PurePosixPath:
        """The image of a file that labels one image, and calls it `stated`.

        Such files are often renamed or copied with an old name inside, so their own name wins.
        """
        name = source.stem if self.has_namesake(source) or not stated else stated
        return self.find(name, source, hint=stated)

    def _as_named_here(self, name: str) -> PurePosixPath:
        """Label Studio writes addresses, and puts a code before the name of each upload."""
        path = plain_path(name)
        if _stem(path.name) in self._by_stem:
            return path
        forms = map(plain_path, as_uploaded(name))
        return next((form for form in forms if _stem(form.name) in self._by_stem), path)


def _stem(name: str) -> str:
    """Cuts off an image's suffix only, since names such as `a.rf.12ab` have other dots."""
    stem, dot, suffix = name.casefold().rpartition(".")
    return stem if dot and suffix in images.SUFFIXES else name.casefold()


@lru_cache(maxsize=4096)
def _place(folder: PurePosixPath) -> Folders:
    """The same for `images/train` and `labels/train`."""
    return tuple(part for part in map(str.casefold, folder.parts) if not ROLES.fullmatch(part))


@lru_cache(maxsize=4096)
def _split_in(folders: Sequence[str]) -> str | None:
    return next(filter(None, map(split_named, reversed(folders))), None)


def _shared(one: PurePosixPath, other: PurePosixPath) -> int:
    return len({*_place(one.parent)} & {*_place(other.parent)})
