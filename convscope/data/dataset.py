"""A data set in memory, or mapped from the cache."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Literal

import numpy as np
from numpy.lib import format as npy

from convscope.data.objects import CROWD, DIFFICULT, FLAG, present
from convscope.data.quality import caveats
from convscope.data.quality.duplicates import digests, find_copies
from convscope.data.quality.report import MOST_LISTED, Report
from convscope.display import Displayed
from convscope.errors import InputError, first_line
from convscope.files import new_folder
from convscope.validation import Frozen

FORMAT = 1
OUTLINE = "outline.json"
ROWS_A_WRITE = 256
SPLITS = ("train", "val", "test")
VAL_SHARE = 0.1
MAX_VAL = 2500


class DamagedDataError(InputError):
    """A prepared data set's files are missing, empty or cut short."""


class Outline(Frozen):
    """What must be known of a data set to queue a run, which needs no download."""

    name: str
    shape: tuple[int, int, int]  # channels, height, width
    classes: tuple[str, ...]
    flips: bool = True  # whether a mirrored image keeps its class
    skipped: tuple[str, ...] = ()
    task: Literal["classification", "detection"] = "classification"
    value_range: tuple[float, float] | None = None  # black and white of its 16-bit or float files


@dataclass(frozen=True)
class Split:
    images: np.ndarray  # uint8, N × H × W × C
    labels: np.ndarray
    boxes: np.ndarray | None = None  # left, top, right, bottom of the object, where it is known
    names: np.ndarray | None = None  # the files that the images came from
    # For detection, float32, N × most × 6: class, left, top, right, bottom in pixels of `images`,
    # and SCORED, DIFFICULT or CROWD. Unused rows have class -1.
    objects: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def instances(self) -> np.ndarray:
        """The class of every object, or else of every image."""
        return self.labels if self.objects is None else present(self.objects)[:, 0].astype(int)

    def take(self, which: np.ndarray | slice) -> "Split":
        return Split(**{field: array[which] for field, array in self.arrays.items()})

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {field: array for field, array in vars(self).items() if array is not None}

    def sample(self, count: int) -> "Split":
        """Up to `count` images, always the same ones, whatever order the classes come in."""
        if count >= len(self):
            return self
        return self.take(np.sort(np.random.default_rng(0).permutation(len(self))[:count]))

    def batches(self, size: int) -> Iterator["Split"]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))


@dataclass(frozen=True, eq=False)
class DataSet(Displayed):
    outline: Outline
    splits: Mapping[str, Split]
    report: Report = Report()  # noqa: RUF009
    stored_fingerprint: str = ""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outline.classes

    @property
    def skipped(self) -> tuple[str, ...]:
        return self.outline.skipped

    @property
    def has_objects(self) -> bool:
        return self.outline.task == "detection"

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(self.splits[name]) for name in SPLITS}

    @cached_property
    def class_counts(self) -> np.ndarray:
        """Images or objects, with a row for each of `SPLITS` and a column for each class."""
        classes = len(self.outline.classes)
        return np.stack([np.bincount(self.splits[n].instances, minlength=classes) for n in SPLITS])

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the pixels, labels and boxes of each split. Names are no part of it."""
        if self.stored_fingerprint:
            return self.stored_fingerprint
        digest = hashlib.sha256()
        for split in (self.splits[name] for name in SPLITS):
            digest.update(np.ascontiguousarray(split.images).data)
            digest.update(split.labels.astype("<i8").data)
            if split.objects is not None:
                # Version 0.2.0 had one flag for both kinds, and its runs must find their data.
                digest.update(_with_flag(split.objects, DIFFICULT).data)
        return digest.hexdigest()[:16]

    @cached_property
    def test_copies(self) -> tuple[int, ...]:
        """The rows of the test split that are known copies of training or validation images."""
        report = self.report
        if report.test_copies is not None or not report.across_splits:
            return report.test_copies or ()
        listed = report.duplicates[: report.across_splits]
        if len(listed) == report.across_splits and max(map(len, listed)) < MOST_LISTED:
            return tuple(sorted(c.position for own in listed for c in own if c.split == "test"))
        images = [image for name in SPLITS for image in self.splits[name].images]
        groups = find_copies(images, digests(images)).groups
        others, test = np.split(groups, [-self.counts["test"]])
        return tuple(np.flatnonzero(np.isin(test, others)).tolist())

    @cached_property
    def scored_rows(self) -> np.ndarray:
        """The rows of the test split that are scored: all but the copies, unless all are copies."""
        every = np.arange(self.counts["test"])
        return np.delete(every, self.test_copies) if len(self.test_copies) < len(every) else every

    @cached_property
    def scored_test(self) -> Split:
        """The test split without copies of other splits' images. Built-in sets keep it whole."""
        test = self.splits["test"]
        if len(self.scored_rows) == len(test):
            return test
        arrays = test.arrays.items()
        return Split(**{field: _mapped_copy(array, self.scored_rows) for field, array in arrays})

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """What anyone who reads a score on this data set should know."""
        copies = len(self.test_copies)
        counted = "objects" if self.has_objects else "images"
        return (
            *caveats.about_copies(copies, self.counts["test"], self.report.across_classes),
            *caveats.about_classes(self.classes, self.class_counts.sum(0), counted),
        )

    def save(self, folder: Path) -> None:
        with new_folder(folder) as scratch:
            self.write(scratch, self.outline.name)

    def write(self, folder: Path, name: str) -> None:
        splits = {key: (split, np.arange(len(split))) for key, split in self.splits.items()}
        write_data(folder, self.outline.model_copy(update={"name": name}), self.report, splits)

    @classmethod
    def open(cls, folder: Path, name: str = "") -> "DataSet":
        """Maps a prepared data set, so that only the images in use take memory."""
        try:
            stored = dict(json.loads((folder / OUTLINE).read_bytes()))
            if stored.pop("format", FORMAT) == FORMAT:
                report = Report.model_validate(stored.pop("report", {}))
                fingerprint = stored.pop("fingerprint", "")
                outline = Outline.model_validate(stored)
                splits = {split: _open_split(folder, split, outline) for split in SPLITS}
                if report.origin == "COCO files" and not fingerprint:  # written by version 0.2.0
                    splits = {split: _with_crowds(splits[split]) for split in SPLITS}
                return cls(outline, splits, report, fingerprint)
        except (FileNotFoundError, ValueError, TypeError) as error:
            raise DamagedDataError(
                f"The data set `{name or folder.name}` is damaged ({first_line(error)}). "
                "Delete it, and import it again."
            ) from None
        raise InputError(f"`{stored['name']}` was imported by a newer Convscope. Upgrade.")


def write_data(
    folder: Path, outline: Outline, report: Report, splits: Mapping[str, tuple[Split, np.ndarray]]
) -> None:
    """Writes a data set's files. Each split is given as rows of a larger one."""
    for name, (whole, rows) in splits.items():
        for field, array in whole.arrays.items():
            header = npy.header_data_from_array_1_0(array[rows[:1]])
            header |= {"shape": (len(rows), *array.shape[1:]), "fortran_order": False}
            with (folder / f"{name}-{field}.npy").open("wb") as file:
                npy.write_array_header_1_0(file, header)
                _write_rows(file, array, rows)
    written = DataSet(outline, {name: _open_split(folder, name, outline) for name in SPLITS})
    stored = {
        "format": FORMAT,
        **outline.model_dump(),
        "fingerprint": written.fingerprint,
        "report": report.model_dump(),
    }
    (folder / OUTLINE).write_bytes(json.dumps(stored).encode())


def _write_rows(file: IO[bytes], array: np.ndarray, rows: np.ndarray) -> None:
    for start in range(0, len(rows), ROWS_A_WRITE):
        file.write(array[rows[start : start + ROWS_A_WRITE]].tobytes())


def _mapped_copy(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Copies rows to a temporary file, since a split may be larger than memory."""
    with tempfile.TemporaryFile() as file:
        _write_rows(file, array, rows)
        file.flush()
        return np.memmap(file, array.dtype, "r", shape=(len(rows), *array.shape[1:]))


def _open_split(folder: Path, split: str, outline: Outline) -> Split:
    needed = {"images", "labels"} | ({"objects"} if outline.task == "detection" else set())
    stored = {path.stem.split("-")[1] for path in folder.glob(f"{split}-*.npy")}
    arrays = {}
    for field in sorted(needed | stored):
        path = folder / f"{split}-{field}.npy"
        try:
            arrays[field] = npy.open_memmap(path, mode="r")
        except (FileNotFoundError, ValueError):
            raise ValueError(f"`{path.name}` is missing, empty or cut short") from None
    if len(set(map(len, arrays.values()))) > 1:
        raise ValueError(f"the files of its {split} split differ in length")
    return Split(**arrays)


def _with_flag(objects: np.ndarray, flag: int) -> np.ndarray:
    """A copy in which every object that is not scored has this flag."""
    changed = np.array(objects, "<f4", order="C")
    changed[..., FLAG] = flag * (objects[..., FLAG] > 0)
    return changed


def _with_crowds(split: Split) -> Split:
    assert split.objects is not None
    return replace(split, objects=_with_flag(split.objects, CROWD))


def with_validation(splits: Mapping[str, Split]) -> dict[str, Split]:
    """Sets a tenth of each class aside, unless there is a validation split already.

    Images are ranked by a hash of their pixels, so the choice does not depend on their order,
    and exact copies stay on one side.
    """
    if "val" in splits:
        return dict(splits)
    train = splits["train"]
    share = min(VAL_SHARE, MAX_VAL / len(train))
    hashes = np.array([hashlib.sha256(image.tobytes()).digest()[:8] for image in train.images])
    chosen = []
    for label in np.unique(train.labels):
        ranked = np.unique(hashes[train.labels == label])
        chosen.append(ranked[: min(max(1, round(len(ranked) * share)), len(ranked) - 1)])
    aside = np.isin(hashes, np.concatenate(chosen))
    if aside.all() or not aside.any():
        raise InputError("There are too few different training images to set some aside.")
    return {"train": train.take(~aside), "val": train.take(aside), "test": splits["test"]}
