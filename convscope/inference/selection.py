"""Some of a data set's images, from any of its splits, read only when they are used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from convscope.data.dataset import SPLITS, DataSet, Split
from convscope.data.objects import stacked
from convscope.data.revision import Position
from convscope.errors import InputError, suggestion

ALL = "all"
CHOICES = (*SPLITS, ALL)


@dataclass(frozen=True, eq=False)
class Selection:
    data: DataSet
    rows: np.ndarray  # of the three splits, joined in their order
    levels: np.ndarray | None = None  # what each of the 256 stored values is shown as

    @classmethod
    def of(cls, data: DataSet, split: str = ALL, rows: np.ndarray | None = None) -> "Selection":
        """A whole split, some `rows` of it, or every image."""
        if split not in CHOICES:
            raise InputError(f"There is no split `{split}`. Use one of {', '.join(CHOICES)}.")
        starts = _starts(data)
        number = CHOICES.index(split)
        chosen = np.arange(starts[-1]) if split == ALL else np.arange(*starts[number : number + 2])
        if not len(chosen):
            raise InputError(f"`{data.outline.name}` has no images in its {split} split.")
        return cls(data, chosen if rows is None else chosen[rows])

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: np.ndarray) -> "Selection":
        return replace(self, rows=self.rows[which])

    def sample(self, count: int) -> "Selection":
        """Up to `count` images, always the same ones."""
        return self.take(np.sort(np.random.default_rng(0).permutation(len(self))[:count]))

    def in_range(self, value_range: tuple[float, float] | None) -> "Selection":
        """16-bit images with a model's black and white, in place of their own data set's."""
        own = self.data.outline.value_range
        if own is None or value_range in (None, own):
            return self
        levels = np.interp(np.linspace(*own, 256), cast(Sequence[float], value_range), (0, 255))
        return replace(self, levels=levels.round().astype(np.uint8))

    @cached_property
    def positions(self) -> list[Position]:
        starts = _starts(self.data)
        splits = np.searchsorted(starts, self.rows, side="right") - 1
        rows = (self.rows - starts[splits]).tolist()
        return [(SPLITS[split], row) for split, row in zip(splits, rows, strict=True)]

    @cached_property
    def split(self) -> Split:
        splits = self.data.splits
        labels = np.concatenate([splits[name].labels for name in SPLITS])[self.rows]
        names = np.array([image_name(self.data, position) for position in self.positions])
        objects = None
        if self.data.has_objects:
            objects = stacked([splits[name].arrays["objects"][row] for name, row in self.positions])
        return Split(cast(np.ndarray, _Images(self)), labels, names=names, objects=objects)


class _Images:
    """Stands for the array of a selection's images, which together may not fit into memory."""

    def __init__(self, selection: Selection) -> None:
        self._positions = selection.positions
        self._levels = selection.levels
        self._arrays = {name: np.asarray(s.images) for name, s in selection.data.splits.items()}
        self.shape = (len(selection), *self._arrays[self._positions[0][0]].shape[1:])

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, which: int | slice | np.ndarray) -> np.ndarray:
        if isinstance(which, slice):
            return np.stack([self[index] for index in range(len(self))[which]])
        if np.ndim(which):
            return np.stack([self[index] for index in np.arange(len(self))[which]])
        split, row = self._positions[which]
        image = self._arrays[split][row]
        return image if self._levels is None else self._levels[image]

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return self[:]


def image_name(data: DataSet, position: Position) -> str:
    """The file that an image came from, or else its place, as in `train image 12`."""
    split, row = position
    names = data.splits[split].names
    return _place(position) if names is None else str(names[row])


def find_images(data: DataSet, names: Sequence[str]) -> list[Position]:
    """The images that have these names or places. The end of a path is enough if it is unique."""
    every = Selection.of(data).positions
    known = [(position, image_name(data, position)) for position in every]
    places = {_place(position): position for position in every}
    found = []
    for name in names:
        text = name.replace("\\", "/")
        matches = [places[text]] if text in places else [p for p, own in known if own == text]
        matches = matches or [
            position
            for position, own in known
            if own.endswith(f"/{text}") or text.endswith(f"/{own}")
        ]
        if not matches:
            nearest = suggestion(text, [own for _, own in known[:5000]])
            raise InputError(f"`{data.outline.name}` has no image `{name}`.{nearest}")
        if len(matches) > 1:
            raise InputError(
                f"`{data.outline.name}` has {len(matches)} images called `{name}`. Give its "
                f"folder too, or its place, such as `{_place(matches[0])}`."
            )
        found += matches
    return found


def _place(position: Position) -> str:
    return f"{position[0]} image {position[1] + 1}"


def _starts(data: DataSet) -> np.ndarray:
    return np.cumsum([0, *data.counts.values()])
