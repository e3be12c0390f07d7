"""The data sets that have a name: bundled, generated, or downloaded through torchvision."""

import shutil
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from pathlib import Path
from tarfile import TarError
from typing import Any, Protocol

import numpy as np

from convscope.data.builtin import pascal, scenes, shapes
from convscope.data.dataset import DataSet, Outline, Split, with_validation
from convscope.data.importers.listing import UNREADABLE
from convscope.data.importers.npz import read_npz_folder
from convscope.errors import InputError, first_line
from convscope.resources import ASSETS

DEFAULT = "fashion-mini"
TIMEOUT_SECONDS = 30
DIGITS = tuple("0123456789")
CLOTHES = (
    "T-shirt",
    "trousers",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)


class Made(Protocol):
    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class BuiltIn:
    """`outline` may number classes whose names only the download knows."""

    outline: Outline
    about: str
    make: Callable[[Path], Made]  # given the folder for downloads
    megabytes: int = 0
    training_images: int = 0  # roughly, for planning a run before the download


def _download(name: str, fetch: Callable[[str], Made], folder: Path) -> Made:
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT_SECONDS)  # torchvision sets none, and would wait for ever
    try:
        return fetch(str(folder))
    except (*UNREADABLE, HTTPException, TarError) as error:
        shutil.rmtree(folder, ignore_errors=True)  # torchvision would trust a part of a file
        raise InputError(
            f"`{name}` could not be downloaded ({first_line(error).rstrip(':')}). Check the "
            "connection and try again, or use `fashion-mini` or `shapes`, which need none."
        ) from None
    finally:
        socket.setdefaulttimeout(before)


def _official_splits(outline: Outline, source: str, root: str) -> DataSet:
    from torchvision import datasets

    splits = {}
    for name in ("train", "test"):
        which: dict[str, Any] = {"split": name} if source == "SVHN" else {"train": name == "train"}
        part = getattr(datasets, source)(root, download=True, **which)
        if source == "SVHN":
            images, labels = part.data.transpose(0, 2, 3, 1), part.labels
        else:
            images, labels = np.asarray(part.data), np.asarray(part.targets)
        splits[name] = Split(images.reshape(*images.shape[:3], -1), labels.astype(np.int64))
    if source.startswith("CIFAR"):
        outline = outline.model_copy(update={"classes": tuple(part.classes)})
    return DataSet(outline, with_validation(splits))


def _eurosat(outline: Outline, root: str) -> DataSet:
    from torchvision import datasets

    folder = datasets.EuroSAT(root, download=True)
    whole = Split(np.stack([np.asarray(image) for image, _ in folder]), np.array(folder.targets))
    # It has no official split. Files come sorted by class, so every fifth is stratified.
    test = np.arange(len(whole)) % 5 == 0
    splits = with_validation({"train": whole.take(~test), "test": whole.take(test)})
    return DataSet(outline.model_copy(update={"classes": tuple(folder.classes)}), splits)


def _downloaded(
    name: str,
    source: str,
    shape: tuple[int, int, int],
    classes: tuple[str, ...] | int,
    megabytes: int,
    thousands: int,
    about: str,
) -> BuiltIn:
    names = tuple(map(str, range(classes))) if isinstance(classes, int) else classes
    outline = Outline(name=name, shape=shape, classes=names, flips=classes != DIGITS)
    fetch = (
        partial(_eurosat, outline)
        if source == "EuroSAT"
        else partial(_official_splits, outline, source)
    )
    return BuiltIn(outline, about, partial(_download, name, fetch), megabytes, 1000 * thousands)


_ALL = (
    BuiltIn(
        Outline(name=DEFAULT, shape=(1, 28, 28), classes=CLOTHES),
        "Part of Zalando's Fashion-MNIST: grey pictures of clothes.",
        lambda _: read_npz_folder(ASSETS / "data" / DEFAULT),
    ),
    BuiltIn(shapes.OUTLINE, "Six generated shapes in colour.", lambda _: shapes.generate()),
    BuiltIn(
        scenes.OUTLINE, "Generated scenes of shapes, for detection.", lambda _: scenes.generate()
    ),
    _downloaded("mnist", "MNIST", (1, 28, 28), DIGITS, 12, 57, "Handwritten digits."),
    _downloaded(
        "fashion-mnist", "FashionMNIST", (1, 28, 28), CLOTHES, 31, 57, "Grey clothes, in full."
    ),
    _downloaded(
        "cifar10", "CIFAR10", (3, 32, 32), 10, 170, 47, "Small photos of animals and vehicles."
    ),
    _downloaded(
        "cifar100", "CIFAR100", (3, 32, 32), 100, 169, 47, "Small photos of a hundred things."
    ),
    _downloaded("svhn", "SVHN", (3, 32, 32), DIGITS, 246, 70, "Digits of house numbers."),
    _downloaded("eurosat", "EuroSAT", (3, 64, 64), 10, 94, 19, "Satellite pictures of land use."),
    BuiltIn(
        pascal.OUTLINE,
        "Pascal VOC 2007 and 2012: photos with boxes of 20 kinds of object, for detection.",
        partial(_download, pascal.OUTLINE.name, pascal.fetch),
        megabytes=2911,
        training_images=15_000,
    ),
)
BUILT_IN = {entry.outline.name: entry for entry in _ALL}
