"""Finds a data set by name or path, and prepares it once."""

import hashlib
import itertools
import os
import re
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from filelock import FileLock

from convscope.data.album import Album
from convscope.data.builtin import scenes, shapes
from convscope.data.builtin.catalogue import BUILT_IN, DEFAULT
from convscope.data.dataset import DamagedDataError, DataSet, Outline
from convscope.data.importers import idx, label_table
from convscope.data.importers.importing import import_files, import_images
from convscope.data.importers.listing import files_among, files_at, plain_path, walk
from convscope.data.revision import Position, write_revision
from convscope.errors import InputError, first_line, suggestion
from convscope.files import new_folder
from convscope.progress import Progress, silent

ARCHIVES = (".gz", ".zip", ".mat", ".tar")
INDEXES = (".json", ".yaml", ".yml")  # of a detection data set
NAME_FILE = "name.txt"
LONGEST_NAME = 60


@dataclass(frozen=True)
class DataStore:
    """Holds the data sets that the user keeps, and a cache of those that come from elsewhere."""

    folder: Path

    def kept(self) -> list[str]:
        return sorted(
            path.read_text("utf-8") for path in self.folder.glob(f"kept/[!.]*/{NAME_FILE}")
        )

    def resolve(self, reference: str | Path) -> str:
        """A name as it is, and a path in full, so that it works from any folder."""
        if isinstance(reference, str) and (reference in BUILT_IN or self._is_kept(reference)):
            return reference
        return str(self.path_of(reference))

    def path_of(self, reference: str | Path) -> Path:
        """A path as people paste it, with quotes or a tilde."""
        text = str(reference).strip().strip('"')
        # Unlike pathlib's, these two raise nothing for an unknown user or an overlong name.
        path = Path(os.path.expanduser(text))  # noqa: PTH111
        if not text or not os.path.exists(path):  # noqa: PTH110
            nearest = "" if len(path.parts) > 1 else suggestion(text, [*BUILT_IN, *self.kept()])
            raise InputError(f"There is no data set or folder `{reference}`.{nearest}")
        return path.resolve()

    def outline(self, reference: str) -> Outline:
        return (
            BUILT_IN[reference].outline if reference in BUILT_IN else self.load(reference).outline
        )

    def for_task(self, reference: str, task: str) -> str:
        """The data set that `reference` means to a network with this task."""
        if reference == shapes.OUTLINE.name and task == scenes.OUTLINE.task:
            return scenes.OUTLINE.name
        outline = self.outline(reference)
        if outline.task == task:
            return reference
        if task == "detection":
            raise InputError(
                f"`{outline.name}` has one class an image, and a detector needs boxes. Use "
                f"`{scenes.OUTLINE.name}`, `voc`, or your own images with Pascal VOC, COCO or YOLO "
                "labels."
            )
        raise InputError(
            f"`{outline.name}` has boxes, and a classifier needs one class an image. Use a "
            f"detector such as `tiny-pdnet`, or a data set such as `{DEFAULT}`."
        )

    def counts(self, reference: str) -> dict[str, int]:
        """The images in each split. Nothing is downloaded, so for a download it is a guess."""
        if self.needs_download(reference):
            return {"train": BUILT_IN[reference].training_images}
        return self.load(reference).counts

    def needs_download(self, reference: str) -> bool:
        downloaded = reference in BUILT_IN and BUILT_IN[reference].megabytes > 0
        return downloaded and not self._prepared(reference).exists()

    def is_at_hand(self, reference: str) -> bool:
        if reference in BUILT_IN:
            return not self.needs_download(reference)
        return self._is_kept(reference) or (
            Path(reference).is_absolute() and Path(reference).exists()
        )

    def downloaded_bytes(self, name: str) -> int:
        files = (self.folder / "downloads" / name).rglob("*")
        return sum(path.stat().st_size for path in files if path.suffix in ARCHIVES)

    def load(self, reference: str | Path) -> DataSet:
        """Opens a data set. A cached copy that is missing or damaged is made again."""
        reference = self.resolve(reference)
        prepared = self._prepared(reference)
        if self._is_kept(reference):
            return _open(prepared, reference)
        with suppress(DamagedDataError):
            return _open(prepared, reference)
        with FileLock(self.folder / "locks" / _digest(reference)):
            with suppress(DamagedDataError):  # another process may have made it meanwhile
                return _open(prepared, reference)
            shutil.rmtree(prepared, ignore_errors=True)
            self._prepare(reference, prepared)
        return _open(prepared, reference)

    def find(self, fingerprint: str, classes: Sequence[str], first: str = "") -> str | None:
        """The name or path of the data set with these images and classes, if one is at hand.

        `first` is tried before the kept data sets. Nothing is downloaded.
        """

        def matches(reference: str) -> bool:
            try:
                data = self.load(reference)
            except InputError:  # a folder may have been emptied since
                return False
            return data.classes == tuple(classes) and data.fingerprint == fingerprint

        if first and self.is_at_hand(first) and matches(first):
            return first
        return next(filter(matches, self.kept()), None)

    def keep(
        self, source: Path | Mapping[str, bytes], name: str = "", progress: Progress = silent
    ) -> str:
        """Imports a path or uploaded files for good, and returns the name that they got."""

        def fill(free: str, folder: Path) -> None:
            if isinstance(source, Path):
                _import_path(source, free, folder, progress)
            else:
                with files_among(source) as files:
                    import_files(files, free, folder, progress)

        return self._keep(name.strip() or _name_of(source), fill)

    def keep_revision(
        self,
        data: DataSet,
        relabelled: Mapping[Position, int | str],
        left_out: Collection[Position] = (),
        name: str = "",
    ) -> str:
        """Keeps a new version of any data set, and returns its name. The old one is untouched.

        An image is given by its split and row, and a class by its number or name.
        """
        original = data.outline.name
        stem = re.sub(r"-revised(-\d+)?$", "", original) if data.report.revises else original
        return self._keep(
            name.strip() or f"{stem}-revised", partial(write_revision, data, relabelled, left_out)
        )

    @property
    def album(self) -> Album:
        return Album(self.folder / "album")

    def keep_album(self, name: str, progress: Progress = silent) -> str:
        """The album stays as it is, so that it can grow into a larger data set."""
        contents = self.album.contents()
        return self._keep(name, lambda free, to: import_images(*contents, free, to, progress))

    def delete(self, name: str) -> None:
        if not self._is_kept(name):
            raise InputError(f"No data set is kept as `{name}`.{suggestion(name, self.kept())}")
        (self._home(name) / NAME_FILE).unlink()
        shutil.rmtree(self._home(name), ignore_errors=True)

    def _keep(self, wanted: str, fill: Callable[[str, Path], None]) -> str:
        """Nothing is ever replaced: where a name is taken, a number is added."""
        words = re.sub(r"[/\\`]", " ", "".join(c if c.isprintable() else " " for c in wanted))
        stem = " ".join(words.split())[:LONGEST_NAME].strip() or "my-images"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        try:
            with FileLock(self.folder / "locks" / "kept"):
                for abandoned in self.folder.glob(
                    "kept/.*.partial"
                ):  # by an import that was killed
                    shutil.rmtree(abandoned, ignore_errors=True)
                name = next(n for n in names if n not in BUILT_IN and not self._home(n).exists())
                with new_folder(self._home(name)) as scratch:
                    fill(name, scratch)
                    (scratch / NAME_FILE).write_bytes(name.encode())
        except OSError as error:
            raise InputError(f"`{stem}` could not be imported: {first_line(error)}.") from None
        return name

    def _prepare(self, reference: str, prepared: Path) -> None:
        if reference in BUILT_IN:
            BUILT_IN[reference].make(self.folder / "downloads" / reference).save(prepared)
            return
        with new_folder(prepared) as scratch:
            _import_path(Path(reference), _name_of(Path(reference)), scratch, silent)
        for outdated in set(self.folder.glob(f"{_digest(reference)}-*")) - {prepared}:
            shutil.rmtree(outdated, ignore_errors=True)

    def _prepared(self, reference: str) -> Path:
        if reference in BUILT_IN:
            return self.folder / reference
        if self._is_kept(reference):
            return self._home(reference)
        root = _root(Path(reference))
        paths = walk(root) if root.is_dir() else [root]
        state = [(str(path), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in paths]
        return self.folder / f"{_digest(reference)}-{_digest(state)}"

    def _home(self, name: str) -> Path:
        return self.folder / "kept" / _digest(name)

    def _is_kept(self, name: str) -> bool:
        return (self._home(name) / NAME_FILE).exists()


def _import_path(path: Path, name: str, folder: Path, progress: Progress) -> None:
    is_table = path.suffix.lower() in label_table.SUFFIXES and path.is_file()
    with files_at(_root(path)) as files:
        if (suffix := path.suffix.lower()) in INDEXES and path.is_file():  # and not its like
            own = plain_path(str(path.relative_to(_root(path))))
            files = {p: files[p] for p in files if p == own or p.suffix.lower() != suffix}
        import_files(files, name, folder, progress, plain_path(path.name) if is_table else None)


def _root(path: Path) -> Path:
    """A file of labels or an idx file is of no use without the files beside it."""
    suffix = path.suffix.lower()
    is_part = suffix in (*label_table.SUFFIXES, *INDEXES) or idx.NAME.fullmatch(path.name)
    if not (is_part and path.is_file()):
        return path
    is_cocos = suffix in INDEXES and path.parent.name.lower() == "annotations"
    return path.parent.parent if is_cocos else path.parent


def _name_of(source: Path | Mapping[str, bytes]) -> str:
    if isinstance(source, Path):
        root = _root(source)
        return root.name if root.is_dir() else root.stem
    tops = {plain_path(name).parts[0] for name in source}
    return Path(tops.pop()).stem if len(tops) == 1 else ""


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _open(folder: Path, name: str) -> DataSet:
    try:
        written = tuple(path.stat().st_mtime_ns for path in sorted(folder.iterdir()))
    except FileNotFoundError:
        written = ()
    return _open_cached(folder, name, written)


@lru_cache(maxsize=16)
def _open_cached(folder: Path, name: str, written: tuple[int, ...]) -> DataSet:
    """`written` tells a data set from a deleted one of the same name, and from a damaged one."""
    return DataSet.open(folder, name)
