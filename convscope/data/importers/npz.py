"""Data sets as arrays: `train.npz`, `test.npz` and perhaps `val.npz`, or one `.npz` file."""

from io import BytesIO
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import numpy as np

from convscope.data.dataset import DataSet, Outline, Split, with_validation
from convscope.data.importers.layout import split_named
from convscope.data.importers.listing import (
    MAX_FILE_BYTES,
    UNREADABLE,
    Files,
    files_at,
    read_whole,
    require_unpackable,
)
from convscope.errors import InputError

Arrays = dict[str, dict[str, np.ndarray]]  # by split, and then `images`, `labels` or `classes`

MAX_BYTES = 16 * 10**9
MAX_CLASSES = 100_000
MOST_PREVIEWS = 2  # images beside a file of arrays
# Keras writes `x_train`, and MedMNIST `train_images`.
KEYS = {"images": "images", "x": "images", "labels": "labels", "y": "labels", "classes": "classes"}


def read_npz_folder(folder: Path) -> DataSet:
    with files_at(folder) as files:
        outline, splits = splits_of(npz_arrays(files, folder.name), folder.name)
    return DataSet(outline, with_validation(splits))


def npz_arrays(files: Files, name: str) -> Arrays:
    """Reads a lone `.npz` file, or several that are named as splits. Otherwise it is empty."""
    paths = [path for path in files if path.suffix.lower() == ".npz"]
    is_alone = len(paths) == 1 and len(files.images()) <= MOST_PREVIEWS
    if is_alone and (len(files) == 1 or not split_named(paths[0].stem)):
        return _read(files, paths[0], "train")
    named: dict[str, PurePosixPath] = {}
    for path in paths:
        split = split_named(path.stem)
        if split and named.setdefault(split, path) != path:
            raise InputError(f"`{name}` has both `{named[split]}` and `{path}`. Keep one.")
    for split in ("train", "test"):
        if named and split not in named:
            raise InputError(f"`{name}` has no `{split}.npz`. Add it, or give one file alone.")
    return {s: a for split, path in named.items() for s, a in _read(files, path, split).items()}


def splits_of(
    arrays: Arrays, name: str, value_range: tuple[float, float] | None = None
) -> tuple[Outline, dict[str, Split]]:
    if "train" not in arrays:
        raise InputError(f"`{name}` has no training images.")
    classes, labels = classes_of(arrays)
    value_range = value_range or _deep_range([own["images"] for own in arrays.values()])
    splits = {
        split: Split(_images(arrays[split]["images"], split, value_range), labels[split])
        for split in sorted(arrays)
    }
    height, width, channels = size = splits["train"].images.shape[1:]
    for key, split in splits.items():
        if len(split.images) != len(split):
            raise InputError(
                f"The {key} split has {len(split.images)} images but {len(split)} labels."
            )
        if split.images.shape[1:] != size:
            raise InputError(f"The {key} split's images differ in size from the training images.")
    outline = Outline(
        name=name,
        shape=(channels, height, width),
        classes=classes,
        flips=can_flip(classes),
        value_range=value_range,
    )
    return outline, splits


def can_flip(classes: tuple[str, ...]) -> bool:
    """Whether mirroring keeps the class. Numbers and single characters may have a side."""
    return not all(name.isdigit() or len(name) == 1 for name in classes)


def _read(files: Files, path: PurePosixPath, split: str) -> Arrays:
    """Reads one file. Arrays whose own names give no split belong to `split`."""
    content = BytesIO(read_whole(files, path, MAX_FILE_BYTES))
    arrays: Arrays = {}
    try:
        with ZipFile(content) as archive:
            require_unpackable(archive, path.name, MAX_BYTES, files.limits)
        content.seek(0)
        with np.load(content) as file:
            for key in file.files:
                words = key.lower().split("_")
                own = next(filter(None, map(split_named, words)), None)
                rest = "_".join(word for word in words if not split_named(word))
                if rest in KEYS:
                    arrays.setdefault(own or split, {})[KEYS[rest]] = file[key]
    except InputError:
        raise
    except (*UNREADABLE, MemoryError):
        raise InputError(f"`{path}` is damaged, or holds objects, not plain arrays.") from None
    for found in arrays.values() or [{}]:
        for key in ("images", "labels"):
            if key not in found or found[key].size == 0:
                raise InputError(f"`{path}` needs an array called `{key}` that is not empty.")
    return arrays


def _deep_range(arrays: list[np.ndarray]) -> tuple[float, float] | None:
    """The range of 16-bit images. Those that hold 8-bit values need none."""
    if not all(own.dtype in (np.uint16, np.int16) for own in arrays):
        return None
    low, high = min(own.min() for own in arrays), max(own.max() for own in arrays)
    return (float(low), float(high)) if low < high and not 0 <= low <= high <= 255 else None


def _images(images: np.ndarray, split: str, value_range: tuple[float, float] | None) -> np.ndarray:
    if images.ndim == 3:
        images = images[..., None]
    elif images.ndim == 4 and images.shape[1] in (1, 3) and images.shape[3] not in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[3] not in (1, 3) or images.dtype.kind not in "uif":
        raise InputError(
            f"The {split} split's images must be N×H×W×C numbers, with 1 or 3 channels."
        )
    if images.dtype != np.uint8 and value_range:
        black, white = value_range
        images = np.stack(
            [np.interp(own, (black, white), (0, 255)).round().astype(np.uint8) for own in images]
        )
    elif images.dtype != np.uint8:
        low, high = images.min(), images.max()
        if not 0 <= low <= high <= 255:
            raise InputError(
                f"The {split} split's images run from {low:g} to {high:g}. "
                "Save them from 0 to 255 or from 0 to 1, without normalising."
            )
        images = (images * (255.0 if high <= 1 else 1.0)).round().astype(np.uint8)
    return np.ascontiguousarray(images)


def classes_of(arrays: Arrays) -> tuple[tuple[str, ...], dict[str, np.ndarray]]:
    """The class names, and each split's labels as positions among them."""
    labels = {name: np.atleast_1d(file["labels"].squeeze()) for name, file in arrays.items()}
    for name, values in labels.items():
        if values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(1) == 1).all():
            values = values.argmax(1)  # one-hot
        if values.ndim != 1 or (values.dtype.kind == "f" and not np.all(values % 1 == 0)):
            raise InputError(
                f"The {name} split needs one label an image: a whole number or a name."
            )
        labels[name] = values.astype(str if values.dtype.kind in "SU" else np.int64)
    listed = {
        tuple(file["classes"].astype(str).ravel().tolist())
        for file in arrays.values()
        if "classes" in file
    }
    if len(listed) > 1:
        raise InputError("The files list different `classes`.")
    seen = np.unique(np.concatenate(list(labels.values())))
    if listed and seen.dtype.kind == "i":
        (classes,) = listed
        if seen[0] < 0 or seen[-1] >= len(classes):
            raise InputError(
                f"With {len(classes)} classes, labels must be from 0 to {len(classes) - 1}, "
                f"not from {seen[0]} to {seen[-1]}."
            )
        return classes, labels
    if not 2 <= len(seen) <= MAX_CLASSES:
        raise InputError(f"A data set needs from 2 to {MAX_CLASSES:,} classes, not {len(seen)}.")
    return tuple(map(str, seen)), {name: np.searchsorted(seen, labels[name]) for name in labels}
