"""A data set in memory, or mapped from the cache."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.lib import format as npy

from convscope.data.objects import present
from convscope.data.quality.report import Report
from convscope.errors import InputError
from convscope.files import new_folder
from convscope.validation import Frozen

FORMAT, OUTLINE, ROWS_A_WRITE = 1, "outline.json", 256
SPLITS = ("train", "val", "test")
VAL_SHARE, MAX_VAL = 0.1, 2500


class Outline(Frozen):
    """What must be known of a data set to queue a run, which needs no download."""

    name: str
    shape: tuple[int, int, int]  # channels, height, width
    classes: tuple[str, ...]
    flips: bool = True  # whether a mirrored image keeps its class
    skipped: tuple[str, ...] = ()
    task: Literal["classification", "detection"] = "classification"


@dataclass(frozen=True)
class Split:
    images: np.ndarray  # uint8, N × H × W × C
    labels: np.ndarray
    boxes: np.ndarray | None = None  # left, top, right, bottom of the object, where it is known
    names: np.ndarray | None = None  # the files that the images came from
    # For detection, float32, N × most × 6: class, left, top, right, bottom in pixels of `images`,
    # and 1 for an object that is not scored ("difficult", "crowd"). Unused rows have class -1.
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
class DataSet:
    outline: Outline
    splits: Mapping[str, Split]
    report: Report = Report()  # noqa: RUF009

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
        digest = hashlib.sha256()
        for name in SPLITS:
            digest.update(np.ascontiguousarray(self.splits[name].images).data)
            digest.update(self.splits[name].labels.astype("<i8").data)
            if (objects := self.splits[name].objects) is not None:
                digest.update(np.ascontiguousarray(objects, "<f4").data)
        return digest.hexdigest()[:16]

    def save(self, folder: Path) -> None:
        splits = {name: (split, np.arange(len(split))) for name, split in self.splits.items()}
        with new_folder(folder) as scratch:
            write_data(scratch, self.outline, self.report, splits)

    @classmethod
    def open(cls, folder: Path) -> "DataSet":
        """Its arrays are mapped, so only the images in use take memory."""

        def split(name: str) -> Split:
            paths = folder.glob(f"{name}-*.npy")
            return Split(**{p.stem.split("-")[1]: np.load(p, mmap_mode="r") for p in paths})

        stored = json.loads((folder / OUTLINE).read_bytes())
        if stored.pop("format", FORMAT) != FORMAT:
            raise InputError(f"`{stored['name']}` was imported by a newer Convscope. Upgrade.")
        report = Report.model_validate(stored.pop("report", {}))
        return cls(Outline.model_validate(stored), {name: split(name) for name in SPLITS}, report)


def write_data(
    folder: Path, outline: Outline, report: Report, splits: Mapping[str, tuple[Split, np.ndarray]]
) -> None:
    """Each split is given as rows of a larger one, and is copied in pieces."""
    for name, (whole, rows) in splits.items():
        for field, array in whole.arrays.items():
            header = npy.header_data_from_array_1_0(array[rows[:1]])
            header |= {"shape": (len(rows), *array.shape[1:]), "fortran_order": False}
            with (folder / f"{name}-{field}.npy").open("wb") as file:
                npy.write_array_header_1_0(file, header)
                for start in range(0, len(rows), ROWS_A_WRITE):
                    file.write(array[rows[start : start + ROWS_A_WRITE]].tobytes())
    stored = {"format": FORMAT, **outline.model_dump(), "report": report.model_dump()}
    (folder / OUTLINE).write_bytes(json.dumps(stored).encode())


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
