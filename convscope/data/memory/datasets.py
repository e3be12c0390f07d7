"""Makes a data set of arrays or a torch `Dataset`, by the rules of the other importers."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeGuard

import numpy as np
import psutil
from PIL import Image

from convscope.data.dataset import DataSet, Split
from convscope.data.images import as_shown, pixels_of, read_image
from convscope.data.importers.decoding import GREY_MODES, common_shape
from convscope.data.importers.importing import import_arrays
from convscope.data.importers.layout import split_named
from convscope.data.importers.npz import Arrays
from convscope.data.importers.target import Target
from convscope.data.memory.arrays import BATCH, SINGLE, is_array, named_layout, read_pixels
from convscope.data.memory.images import ImageReader, Picture
from convscope.data.memory.torch_data import ARRAYS, PlainData, TorchData
from convscope.data.memory.values import TO_255, UNCHANGED, Normalisation, as_array
from convscope.data.reading import listing
from convscope.errors import InputError
from convscope.progress import Progress, shared, silent
from convscope.units import bytes_text

Labelled = TorchData | tuple[Any, Any] | list[Any]  # a pair is images and their labels
HeldData = Labelled | Mapping[str, Any]  # by split, perhaps with `classes`
LARGEST_KEPT = 640  # images of one size keep it up to this side
SHRUNK_SIDE = 448  # twice what images of mixed sizes are stored at
COPIES = 4  # of the pixels, at the peak of an import
FORMS = (
    "Give a name, a path, a torch `Dataset`, `(images, labels)`, or a dict of those with the keys "
    "`train`, `test` and perhaps `val` and `classes`."
)


@dataclass(frozen=True)
class Held:
    """Images and labels that were read from memory."""

    name: str
    arrays: Arrays
    classes: tuple[str, ...] = ()
    normalisation: Normalisation | None = None  # with which their owner feeds a network
    shape: tuple[int, int, int] | None = None  # and at which size
    left_out: Sequence[str] = ()  # the augmentations of a torch `Dataset`

    @classmethod
    def of(
        cls,
        given: HeldData,
        *,
        classes: Sequence[str] = (),
        layout: str | None = None,
        normalisation: Normalisation | None = None,
        progress: Progress = silent,
    ) -> "Held":
        parts = _named_parts(given)
        listed = parts.pop("classes", ())
        splits = _by_split(parts)
        read = {
            split: _read_split(splits[split], layout, normalisation, part)
            for split, part in shared(progress, list(splits))
        }
        own = {one.classes for one in read.values() if one.classes}
        names = tuple(map(str, classes)) or tuple(map(str, listed))
        if len(own) > 1:
            raise InputError("The splits have different classes, so their labels do not agree.")
        last = read.get("test") or read["train"]
        images = _at_one_size({split: one.images for split, one in read.items()})
        arrays = {split: {"images": images[split], "labels": read[split].labels} for split in read}
        names = names or next(iter(own), ())
        left_out = [step for one in read.values() for step in one.left_out]
        return cls(last.name, arrays, names, last.normalisation, last.shape, left_out)

    @property
    def reading(self) -> str:
        phrases = ["images and labels from memory"]
        if self.normalisation not in (None, UNCHANGED, TO_255):
            phrases.append(f"the normalisation with {self.normalisation} undone")
        if self.left_out:
            phrases.append(f"{listing(dict.fromkeys(self.left_out))} left to the recipe")
        return "; ".join(phrases)

    def with_classes(self, labels: Sequence[str]) -> "Held":
        """Numbers without names are a model's outputs, unless its labels are those numbers."""
        seen = np.unique(np.concatenate([own["labels"].ravel() for own in self.arrays.values()]))
        is_named = self.classes or seen.dtype.kind in "SU" or set(map(str, seen)) <= set(labels)
        return self if is_named else replace(self, classes=tuple(labels))

    def to_score(self, learned: Collection[str]) -> DataSet:
        """The images keep their order, and may be too few to train on.

        They are divided as for training if their splits are given, or if that gives one of the
        `learned` fingerprints, so that a run's own images are recognised.
        """
        with suppress(InputError):
            divided = self.data_set()
            if "test" in self.arrays or divided.fingerprint in learned:
                return divided
        return self.data_set(for_scoring=True)

    def data_set(self, *, for_scoring: bool = False) -> DataSet:
        named = {"classes": np.array(self.classes)} if self.classes else {}
        arrays = {split: own | named for split, own in self.arrays.items()}
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            target = Target(self.name, Path(scratch), for_scoring=for_scoring, reading=self.reading)
            import_arrays(arrays, "test" in arrays, target)
            return _in_memory(DataSet.open(target.folder))


@dataclass(frozen=True)
class _ReadSplit:
    images: np.ndarray | list[Image.Image]
    labels: np.ndarray
    normalisation: Normalisation | None
    shape: tuple[int, int, int] | None
    name: str = ARRAYS
    classes: tuple[str, ...] = ()
    left_out: Sequence[str] = ()


def _named_parts(given: HeldData) -> dict[str, Any]:
    """Two data sets in a pair are the training and the test split, as Keras returns them."""
    if isinstance(given, Mapping):
        return dict(given)
    if _is_pair(given) and all(isinstance(p, TorchData) or _is_batch_pair(p) for p in given):
        return dict(zip(("train", "test"), given, strict=True))
    return {"train": given}


def _is_pair(given: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(given, tuple | list) and len(given) == 2


def _is_batch_pair(given: object) -> bool:
    """Whether it is images and their labels, and not two images, or one image and its label."""
    if not _is_pair(given) or not all(map(is_array, given)):
        return False
    return 0 < np.ndim(given[1]) < np.ndim(given[0])


def _by_split(parts: Mapping[str, Any]) -> dict[str, Labelled]:
    if parts.keys() == {"images", "labels"}:
        return {"train": (parts["images"], parts["labels"])}
    splits = {}
    for key, part in parts.items():
        split = split_named(str(key))
        if not split or split in splits:
            raise InputError(f"`{key}` names no split, or one that is given twice. {FORMS}")
        splits[split] = part
    if len(splits) == 1:
        return {"train": splits.popitem()[1]}
    if "train" not in splits:
        raise InputError(f"There is no `train` split. {FORMS}")
    return splits


def _read_split(
    given: Labelled, layout: str | None, stated: Normalisation | None, progress: Progress
) -> _ReadSplit:
    reader = ImageReader(named_layout(layout, SINGLE), stated)
    is_items = isinstance(given, list) and len(given) > 2 and _is_pair(given[0])
    if isinstance(given, TorchData) or is_items:
        return _read_dataset(PlainData.of(given), reader, progress)
    if not _is_pair(given) or isinstance(given[0], Picture):
        raise InputError(f"That `{type(given).__name__}` is not a data set. {FORMS}")
    images, labels = given
    if not is_array(images):
        pictures = _gathered(reader.read_each(images), len(images), progress)
        return _ReadSplit(pictures, as_array(labels), reader.normalisation, reader.shape)
    pixels = read_pixels(images, "The array of images", named_layout(layout, BATCH), stated)
    _, height, width, channels = pixels.array.shape
    if channels == 4:
        return _ReadSplit(list(pixels.images()), as_array(labels), pixels.normalisation, None)
    shape = (channels, height, width)
    return _ReadSplit(pixels.array, as_array(labels), pixels.normalisation, shape)


def _read_dataset(plain: PlainData, reader: ImageReader, progress: Progress) -> _ReadSplit:
    labels = []

    def images() -> Iterator[Any]:
        for image, label in plain:
            labels.append(_label(label, plain.name))
            yield image

    pictures = _gathered(reader.read_from(plain, images()), len(plain), progress)
    found = _ReadSplit(pictures, as_array(labels), reader.normalisation, reader.shape)
    return replace(found, name=plain.name, classes=plain.classes, left_out=plain.left_out)


def _label(label: Any, name: str) -> np.ndarray:
    if label is None or isinstance(label, Mapping) or as_array(label).dtype == object:
        raise InputError(
            f"Each item of `{name}` must be an image and its class, as a number or a name. For "
            "boxes, give the path of the images and their labels."
        )
    return as_array(label)


def _gathered(pictures: Iterable[Picture], count: int, progress: Progress) -> list[Image.Image]:
    """Large photos are shrunk as they arrive, so that they are never all held in full."""
    images: list[Image.Image] = []
    for picture in pictures:
        if isinstance(picture, Image.Image):
            image = as_shown(picture).convert("L" if picture.mode in GREY_MODES else "RGB")
        else:
            source = picture if isinstance(picture, bytes) else Path(picture)
            image = read_image(source, min_side=SHRUNK_SIDE)
        if max(image.size) > LARGEST_KEPT:
            image = image.resize((SHRUNK_SIDE, SHRUNK_SIDE), Image.Resampling.BILINEAR)
        if not images:
            _require_memory(count, math.prod(image.size) * len(image.getbands()))
        images.append(image)
        progress(len(images) / count)
    if not images:
        raise InputError(f"There are no images. {FORMS}")
    return images


def _require_memory(count: int, bytes_each: int) -> None:
    needed = COPIES * count * bytes_each
    free = psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"Reading {count:,} such images needs about {bytes_text(needed)} of memory, and "
            f"{bytes_text(free)} is free. Give the path of their folder, or a `Subset`."
        )


def _at_one_size(splits: Mapping[str, np.ndarray | list[Image.Image]]) -> dict[str, np.ndarray]:
    """Arrays stay as they are."""
    arrays = {split: own for split, own in splits.items() if isinstance(own, np.ndarray)}
    lists = {split: own for split, own in splits.items() if isinstance(own, list)}
    if not lists:
        return arrays
    shape = _shape_for([image for own in lists.values() for image in own])
    return arrays | {
        split: np.stack([pixels_of(image, shape) for image in own]) for split, own in lists.items()
    }


def _shape_for(images: Sequence[Image.Image]) -> tuple[int, int, int]:
    sizes = [image.size for image in images]
    channels = 1 if all(image.mode == "L" for image in images) else 3
    if len(set(sizes)) == 1 and sizes[0] != (SHRUNK_SIDE, SHRUNK_SIDE):
        return channels, images[0].height, images[0].width
    return common_shape(sizes, channels)


def _in_memory(data: DataSet) -> DataSet:
    splits = {
        name: Split(**{field: np.array(array) for field, array in split.arrays.items()})
        for name, split in data.splits.items()
    }
    return replace(data, splits=splits)
