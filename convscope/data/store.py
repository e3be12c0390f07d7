"""Finds a data set by name or path, and prepares it once."""

import hashlib
import itertools
import os
import re
import shutil
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from filelock import FileLock, Timeout

from convscope.data.album import Album
from convscope.data.builtin import scenes, shapes
from convscope.data.builtin.catalogue import BUILT_IN, DEFAULT
from convscope.data.dataset import DamagedDataError, DataSet, Outline
from convscope.data.importers import opening
from convscope.data.importers.importing import import_images, require_classes
from convscope.data.importers.listing import USUAL_LIMITS, Limits
from convscope.data.importers.opening import Origin
from convscope.data.importers.target import Target
from convscope.data.reading import AUTOMATIC, Choices, Reading, UntrainableError
from convscope.data.revision import Position, write_revision
from convscope.errors import InputError, first_line, suggestion
from convscope.files import SCRATCH_SUFFIX, StorageError, new_folder, writing_in
from convscope.progress import Progress, silent

ARCHIVES = (".gz", ".zip", ".mat", ".tar")
NAME_FILE = "name.txt"
LONGEST_NAME = 60
ABANDONED_SECONDS = 24 * 3600

Announce = Callable[[Reading], object]  # is told how a source is read, before its import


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
        return downloaded and not (self.folder / reference).exists()

    def is_at_hand(self, reference: str) -> bool:
        if reference in BUILT_IN:
            return not self.needs_download(reference)
        return self._is_kept(reference) or (
            Path(reference).is_absolute() and Path(reference).exists()
        )

    def downloaded_bytes(self, name: str) -> int:
        files = (self.folder / "downloads" / name).rglob("*")
        return sum(path.stat().st_size for path in files if path.suffix in ARCHIVES)

    def load(
        self,
        reference: str | Path,
        choices: Choices = AUTOMATIC,
        *,
        for_scoring: bool = False,
        announce: Announce | None = None,
    ) -> DataSet:
        """Opens a data set. A cached copy that is missing or damaged is made again.

        `for_scoring` also accepts a path with too few images or classes to train on. Such a data
        set may have test images only.
        """
        reference = self.resolve(reference)
        if reference in BUILT_IN or self._is_kept(reference):
            _require_automatic(reference, choices)
        if self._is_kept(reference):
            return _open(self._home(reference), reference)
        if reference in BUILT_IN:
            download = partial(BUILT_IN[reference].make, self.folder / "downloads" / reference)
            prepared = self.folder / reference
            return self._cached(prepared, _digest(reference), lambda: download().save(prepared))
        try:
            return self._load_path(Path(reference), choices, False, announce)
        except UntrainableError:
            if not for_scoring:
                raise
        return self._load_path(Path(reference), choices, True, announce)

    def read(self, source: Origin, choices: Choices = AUTOMATIC) -> Reading:
        """Says how a path or uploaded files would be imported. Few images, if any, are decoded."""
        self._admit(source)
        name = opening.name_of(source) or "my-images"
        with opening.planned(source, name, choices, self.limits) as plan:
            reading = plan.reading
        if reading.task == "classification":
            require_classes(reading.classes, name)
        return reading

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
        self,
        source: Origin,
        name: str = "",
        progress: Progress = silent,
        choices: Choices = AUTOMATIC,
        announce: Announce | None = None,
    ) -> str:
        """Imports a path or uploaded files for good, and returns the name that they got."""
        self._admit(source)
        fill = partial(self._import, source, choices, announce)
        return self._keep(name.strip() or opening.name_of(source), fill, progress)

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
            name.strip() or f"{stem}-revised",
            lambda target: write_revision(data, relabelled, left_out, target.name, target.folder),
        )

    def keep_loaded(self, data: DataSet, name: str = "") -> str:
        """Keeps a data set that is open already, and returns the name that it got."""
        wanted = name.strip() or data.outline.name
        return self._keep(wanted, lambda target: data.write(target.folder, target.name))

    @property
    def limits(self) -> Limits:
        return USUAL_LIMITS

    @property
    def album(self) -> Album:
        return Album(self.folder / "album", limits=self.limits)

    def keep_album(self, name: str, progress: Progress = silent) -> str:
        """Keeps the album as a data set. It stays as it is, so that it can grow."""
        return self._keep(name, partial(import_images, *self.album.contents()), progress)

    def delete(self, name: str) -> None:
        if not self._is_kept(name):
            raise InputError(f"No data set is kept as `{name}`.{suggestion(name, self.kept())}")
        with writing_in(self.folder):
            (self._home(name) / NAME_FILE).unlink()
        shutil.rmtree(self._home(name), ignore_errors=True)

    def _admit(self, source: Origin) -> None:
        """Refuses a source that this store may not open. The owner's opens any."""

    def _import(
        self, source: Origin, choices: Choices, announce: Announce | None, target: Target
    ) -> None:
        with opening.planned(source, target.name, choices, self.limits) as plan:
            if announce:
                announce(plan.reading)
            summary = plan.reading.summary
            plan.write(replace(target, value_range=choices.value_range, reading=summary))

    def _keep(
        self, wanted: str, fill: Callable[[Target], object], progress: Progress = silent
    ) -> str:
        """Makes a kept data set. Nothing is replaced: where a name is taken, a number is added."""
        words = re.sub(r"[/\\`]", " ", "".join(c if c.isprintable() else " " for c in wanted))
        stem = " ".join(words.split())[:LONGEST_NAME].strip() or "my-images"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        try:
            with writing_in(self.folder), self._lock("kept"):
                self._remove_abandoned()
                _remove_scratch(self.folder / "kept")
                name = next(n for n in names if n not in BUILT_IN and not self._home(n).exists())
                with new_folder(self._home(name)) as scratch:
                    fill(Target(name, scratch, progress))
                    (scratch / NAME_FILE).write_bytes(name.encode())
        except StorageError:
            raise
        except OSError as error:
            raise InputError(f"`{stem}` could not be imported: {first_line(error)}.") from None
        return name

    def _load_path(
        self, path: Path, choices: Choices, for_scoring: bool, announce: Announce | None
    ) -> DataSet:
        state = _digest(opening.state_of(path))
        key = _digest((str(path), choices.model_dump(exclude_defaults=True), for_scoring))
        prepared = self.folder / "cache" / key / state

        def prepare() -> None:
            try:
                with new_folder(prepared) as scratch:
                    target = Target(opening.name_of(path), scratch, for_scoring=for_scoring)
                    self._import(path, choices, announce, target)
            except InputError:
                self._retire_old_cache(path, state, None)
                raise
            self._retire_old_cache(path, state, DataSet.open(prepared))
            for outdated in set(prepared.parent.iterdir()) - {prepared}:
                shutil.rmtree(outdated, ignore_errors=True)

        return self._cached(prepared, key, prepare)

    def _cached(self, prepared: Path, key: str, prepare: Callable[[], None]) -> DataSet:
        with suppress(DamagedDataError):
            return _open(prepared)
        with writing_in(self.folder):
            self._remove_abandoned()
            with self._lock(key):
                with suppress(DamagedDataError):  # another process may have made it meanwhile
                    return _open(prepared)
                shutil.rmtree(prepared, ignore_errors=True)
                prepare()
        return _open(prepared)

    def _retire_old_cache(self, path: Path, state: str, current: DataSet | None) -> None:
        """Removes version 0.2.0's copy of a path. If that version read the path differently, its
        copy becomes a kept data set, since runs may have learned from it."""
        prefix = _digest(str(path))
        with suppress(DamagedDataError):
            old = DataSet.open(self.folder / f"{prefix}-{state}")
            if not current or (old.classes, old.fingerprint) != (
                current.classes,
                current.fingerprint,
            ):
                self._keep(
                    f"{old.outline.name[:40]} as 0.2.0 read it",
                    lambda target: old.write(target.folder, target.name),
                )
        for folder in self.folder.glob(f"{prefix}-*"):
            shutil.rmtree(folder, ignore_errors=True)

    def _remove_abandoned(self) -> None:
        """Removes what killed imports left. One that is running holds its lock."""
        for scratch in self.folder.glob(f"cache/*/.*{SCRATCH_SUFFIX}"):
            with suppress(Timeout), self._lock(scratch.parent.name).acquire(blocking=False):
                _remove_scratch(scratch.parent)
        # A built-in set's scratch folder does not tell whose it is, nor one of version 0.2.0.
        for scratch in self.folder.glob(f".*{SCRATCH_SUFFIX}"):
            with suppress(FileNotFoundError):
                if time.time() - scratch.stat().st_mtime > ABANDONED_SECONDS:
                    shutil.rmtree(scratch, ignore_errors=True)

    def _lock(self, key: str) -> FileLock:
        return FileLock(self.folder / "locks" / key)

    def _home(self, name: str) -> Path:
        return self.folder / "kept" / _digest(name)

    def _is_kept(self, name: str) -> bool:
        return (self._home(name) / NAME_FILE).exists()


def _require_automatic(name: str, choices: Choices) -> None:
    if choices != AUTOMATIC:
        raise InputError(f"`{name}` is imported already. To read it differently, give its files.")


def _remove_scratch(folder: Path) -> None:
    for scratch in folder.glob(f".*{SCRATCH_SUFFIX}"):
        shutil.rmtree(scratch, ignore_errors=True)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _open(folder: Path, name: str = "") -> DataSet:
    try:
        written = tuple(path.stat().st_mtime_ns for path in sorted(folder.iterdir()))
    except FileNotFoundError:
        written = ()
    return _open_cached(folder, name, written)


@lru_cache(maxsize=16)
def _open_cached(folder: Path, name: str, written: tuple[int, ...]) -> DataSet:
    """Opens a data set once. `written` tells it from an earlier one, and from a damaged one."""
    data = DataSet.open(folder, name)
    if folder.name in BUILT_IN:  # a benchmark is scored on its official split, copies and all
        return replace(data, report=data.report.model_copy(update={"test_copies": ()}))
    return data
