"""Reads a torch `Dataset` without its augmentation and normalisation, which are a model's own."""

import copy
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.utils import data as torch_data
from torch.utils.data import ConcatDataset, DataLoader, Dataset, IterableDataset, Subset

from convscope.data.memory.values import Normalisation, as_array
from convscope.errors import InputError

TorchData = Dataset | DataLoader
# Beside those of torchvision's transforms whose names begin with `Rand`.
AUGMENTATIONS = {
    *("AugMix", "AutoAugment", "ColorJitter", "ElasticTransform", "GaussianBlur"),
    *("GaussianNoise", "JPEG", "ScaleJitter", "TrivialAugmentWide"),
}
IMAGE_KEYS = ("image", "img", "pixel_values", "x")
LABEL_KEYS = ("label", "labels", "target", "y")
ARRAYS = "arrays"  # the name of data that has no class of its own
TRIES = 8  # a random flip goes unseen once in 128 times


@dataclass
class PlainData:
    """A shallow copy of a data set, and what was found in it. The original is not changed."""

    name: str = ""
    classes: tuple[str, ...] = ()
    normalisation: Normalisation | None = None  # which was taken out
    left_out: list[str] = field(default_factory=list)  # the names of its augmentations
    dataset: Any = None

    @classmethod
    def of(cls, given: TorchData | Sequence[Any]) -> "PlainData":
        plain = cls()
        plain.dataset = plain._copied(_without_loader(given))
        if isinstance(plain.dataset, IterableDataset) or not hasattr(plain.dataset, "__len__"):
            raise InputError(f"`{plain.name}` has no length. Give its images and labels as lists.")
        if not len(plain):
            raise InputError(f"`{plain.name}` has no images.")
        return plain

    def __len__(self) -> int:
        return len(self.dataset)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        """Each image with its label, which is None if it has none."""
        self._require_repeatable()
        return (self._pair(index) for index in range(len(self)))

    def _pair(self, index: int) -> tuple[Any, Any]:
        item = self.dataset[index]
        if isinstance(item, dict):
            image, label = (_first_of(item, keys) for keys in (IMAGE_KEYS, LABEL_KEYS))
            if image is None:
                raise InputError(f"The items of `{self.name}` need the keys `image` and `label`.")
            return image, label
        image, label, *_ = (*item, None) if isinstance(item, tuple | list) else (item, None)
        return image, label

    def _require_repeatable(self) -> None:
        with _random_state_kept():
            first, *others = (as_array(self._pair(0)[0]) for _ in range(TRIES))
        if not all(np.array_equal(first, other, equal_nan=True) for other in others):
            raise InputError(
                f"`{self.name}` gives another image each time, so it augments them. Give it "
                "without that, since the recipe augments while training."
            )

    def _copied(self, dataset: Any) -> Any:
        dataset = copy.copy(dataset)
        if isinstance(dataset, ConcatDataset):
            dataset.datasets = [self._copied(part) for part in dataset.datasets]
        elif isinstance(dataset, Subset):
            dataset.dataset = self._copied(dataset.dataset)
        else:
            self._simplify(dataset)
        return dataset

    def _simplify(self, dataset: Any) -> None:
        # A `target_transform` may renumber the classes.
        renumbered = getattr(dataset, "target_transform", None) is not None
        names = () if renumbered else getattr(dataset, "classes", ())
        classes = tuple(str(name[0] if isinstance(name, tuple) else name) for name in names)
        if self.name and classes != self.classes:
            raise InputError("The parts of that `ConcatDataset` have different classes.")
        self.name = self.name or (
            type(dataset).__name__ if isinstance(dataset, Dataset) else ARRAYS
        )
        self.classes = classes
        for name, transform in list(getattr(dataset, "__dict__", {}).items()):
            if name != "target_transform" and _is_torchvisions(transform):
                steps = list(self._kept_steps(transform))
                if steps != list(_steps(transform)):
                    setattr(dataset, name, _Chain(steps))

    def _kept_steps(self, transform: Any) -> Iterator[Any]:
        for step in _steps(transform):
            kind = type(step).__name__ if _is_torchvisions(step) else ""
            if kind == "Normalize":
                self.normalisation = Normalisation.of(step.mean, step.std)
            elif kind.startswith("Rand") or kind in AUGMENTATIONS:
                self.left_out.append(kind)
            else:
                yield step


@dataclass(frozen=True)
class _Chain:
    steps: Sequence[Any]

    def __call__(self, image: Any) -> Any:
        for step in self.steps:
            image = step(image)
        return image


def _is_torchvisions(transform: object) -> bool:
    if isinstance(transform, torch.nn.Sequential):
        return any(map(_is_torchvisions, transform))
    return type(transform).__module__.startswith("torchvision.transforms")


def _steps(transform: Any) -> Iterator[Any]:
    if isinstance(transform, torch.nn.Sequential):
        parts = list(transform)
    elif type(transform).__name__ == "Compose" and _is_torchvisions(transform):
        parts = transform.transforms
    else:
        yield transform
        return
    for part in parts:
        yield from _steps(part)


def _without_loader(given: TorchData | Sequence[Any]) -> Dataset | Sequence[Any]:
    if not isinstance(given, DataLoader):
        return given
    sampler = getattr(given.batch_sampler, "sampler", given.batch_sampler or given.sampler)
    if isinstance(sampler, torch_data.SubsetRandomSampler):
        return Subset(given.dataset, sampler.indices)
    if isinstance(sampler, torch_data.SequentialSampler | torch_data.RandomSampler):
        return given.dataset
    raise InputError(
        f"That `DataLoader` picks its images with a `{type(sampler).__name__}`. Give its "
        "`dataset`, or a `Subset` of it."
    )


def _first_of(item: dict[str, Any], keys: Sequence[str]) -> Any:
    return next((item[key] for key in keys if key in item), None)


@contextmanager
def _random_state_kept() -> Iterator[None]:
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng([]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
