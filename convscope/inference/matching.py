"""Matches a data set's classes with a model's, by name."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convscope.data.dataset import DataSet, Split
from convscope.errors import InputError
from convscope.inference.selection import Selection
from convscope.model import Model
from convscope.sources.protocol import numbered_labels
from convscope.tasks.inference import inference_of

UNMATCHED = -1
MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class ClassMatch:
    model: Model
    numbers: np.ndarray  # the model's number for each of the data's classes, or UNMATCHED
    only_in_data: tuple[str, ...]
    only_in_model: tuple[str, ...]
    by_position: bool = False  # because the model's classes have no names

    @classmethod
    def of(cls, model: Model, data: DataSet) -> "ClassMatch":
        """Where no name is the very same, case, spaces, hyphens and underscores do not count."""
        name = model.blueprint.name
        if data.outline.task != model.blueprint.task:
            raise InputError(
                f"`{name}` is for {model.blueprint.task}, and `{data.outline.name}` is labelled "
                f"for {data.outline.task}. Choose another model or data set."
            )
        last_first = list(enumerate(model.labels))[::-1]
        exact = {label: number for number, label in last_first} | _wordnet_ids(model.labels)
        loose = {_plain(label): number for number, label in last_first}
        numbers = [exact.get(own, loose.get(_plain(own), UNMATCHED)) for own in data.classes]
        matched = set(numbers) - {UNMATCHED}
        if not matched and model.labels == numbered_labels(len(data.classes)):
            return cls(model, np.arange(len(data.classes)), (), (), by_position=True)
        if not matched:
            raise InputError(
                f"`{name}` knows none of the classes of `{data.outline.name}`, which are matched "
                f"by name. It knows {some_of(model.labels)}; the data has {some_of(data.classes)}. "
                "Rename the data's classes, or train the model on it."
            )
        return cls(
            model,
            np.array(numbers),
            tuple(own for own, n in zip(data.classes, numbers, strict=True) if n == UNMATCHED),
            tuple(label for number, label in enumerate(model.labels) if number not in matched),
        )

    def known(self, selection: Selection) -> Selection:
        """The images that the model can be scored on."""
        known = self.split(selection).labels != UNMATCHED
        if not known.any():
            raise InputError(
                f"None of those images is of a class that `{self.model.blueprint.name}` knows. "
                "Choose another split."
            )
        return selection if known.all() else selection.take(known)

    def split(self, selection: Selection) -> Split:
        """The images as the model reads them, with its numbers for their classes."""
        split = selection.in_range(self.model.preprocessing.value_range).split
        return inference_of(self.model).renumbered(split, self.numbers)


def some_of(names: Sequence[str]) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:MOST_NAMED]) + more


def _wordnet_ids(labels: Sequence[str]) -> dict[str, int]:
    """ImageNet and the sets cut from it call their classes by ids such as `n01440764`."""
    if len(labels) != 1000 or not labels[0].startswith("tench"):
        return {}
    from timm.data import ImageNetInfo

    return {name: number for number, name in enumerate(ImageNetInfo().label_names())}


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name).casefold())
