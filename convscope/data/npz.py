"""A folder of `train.npz`, `test.npz` and perhaps `val.npz`."""

import lzma
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from convscope.data.dataset import SPLITS, DataSet, Outline, Split, with_validation
from convscope.errors import InputError

MAX_BYTES = 16 * 10**9
MAX_CLASSES = 100_000
KEYS = ("images", "labels", "classes")


def read_npz_folder(folder: Path) -> DataSet:
    paths = {name: folder / f"{name}.npz" for name in SPLITS}
    for name in ("train", "test"):
        if not paths[name].is_file():
            raise InputError(f"`{folder.name}` has no `{name}.npz`.")
    arrays = {name: _read(path) for name, path in paths.items() if path.is_file()}
    classes, labels = _classes(arrays)
    splits = {name: Split(_images(arrays[name]["images"], name), labels[name]) for name in arrays}
    height, width, channels = size = splits["train"].images.shape[1:]
    for name, split in splits.items():
        if len(split.images) != len(split):
            raise InputError(
                f"`{name}.npz` has {len(split.images)} images but {len(split)} labels."
            )
        if split.images.shape[1:] != size:
            raise InputError(
                f"The images in `{name}.npz` differ in size from those in `train.npz`."
            )
    outline = Outline(
        name=folder.name, shape=(channels, height, width), classes=classes, flips=can_flip(classes)
    )
    return DataSet(outline, with_validation(splits))


def can_flip(classes: tuple[str, ...]) -> bool:
    """Classes named by a number or one character may be digits or letters, which have a side."""
    return not all(name.isdigit() or len(name) == 1 for name in classes)


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        with ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        with np.load(path) as file:
            arrays = {key: file[key] for key in KEYS if key in file and size <= MAX_BYTES}
    except (BadZipFile, OSError, ValueError, EOFError, zlib.error, lzma.LZMAError):
        raise InputError(f"`{path.name}` is damaged, or holds objects, not plain arrays.") from None
    if size > MAX_BYTES:
        raise InputError(
            f"`{path.name}` unpacks to more than the limit of {MAX_BYTES // 10**9} GB."
        )
    for key in KEYS[:2]:
        if key not in arrays or arrays[key].size == 0:
            raise InputError(f"`{path.name}` needs an array called `{key}` that is not empty.")
    return arrays


def _images(images: np.ndarray, split: str) -> np.ndarray:
    if images.ndim == 3:
        images = images[..., None]
    elif images.ndim == 4 and images.shape[1] in (1, 3) and images.shape[3] not in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[3] not in (1, 3) or images.dtype.kind not in "uif":
        raise InputError(
            f"`images` in `{split}.npz` must be N×H×W×C numbers, with 1 or 3 channels."
        )
    if images.dtype != np.uint8:
        low, high = images.min(), images.max()
        if not 0 <= low <= high <= 255:
            raise InputError(
                f"`images` in `{split}.npz` run from {low:g} to {high:g}. "
                "Save them from 0 to 255 or from 0 to 1, without normalising."
            )
        images = (images * (255.0 if high <= 1 else 1.0)).round().astype(np.uint8)
    return np.ascontiguousarray(images)


def _classes(
    arrays: dict[str, dict[str, np.ndarray]],
) -> tuple[tuple[str, ...], dict[str, np.ndarray]]:
    """The class names, and each split's labels as positions among them."""
    labels = {name: np.atleast_1d(file["labels"].squeeze()) for name, file in arrays.items()}
    for name, values in labels.items():
        if values.ndim != 1 or (values.dtype.kind == "f" and not np.all(values % 1 == 0)):
            raise InputError(f"`labels` in `{name}.npz` must be one whole number or name an image.")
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
