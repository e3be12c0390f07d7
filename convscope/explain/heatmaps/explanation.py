"""What a heatmap is of, the map itself, and all that is said about it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from convscope.display import Displayed
from convscope.errors import InputError
from convscope.explain.heatmaps.methods import Method
from convscope.explain.overlay import OPACITY, overlay
from convscope.explain.probing.layers import MapLayer
from convscope.explain.saving import save_overlay_or_map

if TYPE_CHECKING:
    from convscope.explain.heatmaps.faithfulness import Faithfulness


@dataclass(frozen=True)
class Focus:
    """Which predictions a heatmap is of. With nothing given, the task's usual ones."""

    confidence: float | None = None
    box: int | None = None  # the surest is 1
    label: str | int | None = None

    def __post_init__(self) -> None:
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise InputError(f"The confidence must be from 0 to 1, not {self.confidence:g}.")
        if self.one_box and self.label is not None:
            raise InputError("Give a box or a class, not both.")

    @property
    def one_box(self) -> bool:
        return self.box is not None


USUAL = Focus()


@dataclass(frozen=True, eq=False)
class Heatmap:
    values: np.ndarray  # from 0 to 1, over the part of the network's input that is the image
    method: Method
    layer: MapLayer
    targets: tuple[int, ...]  # it explains the sum of these logits

    @property
    def blank(self) -> bool:
        return not self.values.any()

    @property
    def nbytes(self) -> int:
        return self.values.nbytes


class Outline(NamedTuple):
    """A box to draw over the image."""

    edges: tuple[float, ...]  # left, top, right and bottom, in pixels
    text: str
    colour: str
    explained: bool


class Metric(NamedTuple):
    name: str
    value: str
    context: str
    about: str


@dataclass(frozen=True)
class Explanation(Displayed, ABC):
    """A network's predictions for an image, with one heatmap. Each task adds its own words."""

    image: Image.Image
    predictions: list[Any]  # the best first, each with a `label`, `probability` and `index`
    focus: Focus
    heatmap: Heatmap
    doubts: list[str]  # why the map may not mean what it seems to
    faithfulness: "Faithfulness | None" = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def subject(self) -> str:
        """Names what the heatmap is of."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """Sums up the result in a few words, for a tile in a grid."""

    @abstractmethod
    def table(self) -> tuple[tuple[str, ...], list[tuple[object, ...]]]:
        """Returns the header and rows of the predictions, for the terminal."""

    @abstractmethod
    def facts(self) -> list[tuple[str, str]]:
        """Returns the task's own lines for the terminal."""

    @abstractmethod
    def rows(self) -> list[dict[str, object]]:
        """Returns the image's lines of `predictions.csv`."""

    @abstractmethod
    def as_data(self) -> dict[str, Any]:
        """Returns the JSON, which holds at least `heatmap_data`."""

    def heatmap_data(self) -> dict[str, Any]:
        return {
            "method": self.heatmap.method.name,
            "layer": self.heatmap.layer.name,
            "resolution": self.heatmap.layer.sides,
            "doubts": self.doubts,
        }

    def heatmap_columns(self) -> dict[str, object]:
        method = self.heatmap.method
        layer = self.heatmap.layer
        return {"method": method.name, "layer": layer.name, "doubts": " ".join(self.doubts)}

    def outlines(self) -> list[Outline] | None:
        """Returns the predictions' boxes, or None if they have none."""
        return None

    def metrics(self) -> list[Metric]:
        return []

    def overlay(self, opacity: float = OPACITY) -> Image.Image:
        return overlay(self.image, self.heatmap.values, opacity)

    def save(self, path: str | Path) -> None:
        """Writes the overlay to a `.png`, or the map at the image's size to a `.npy`."""
        save_overlay_or_map(self, path)

    @property
    def nbytes(self) -> int:
        return self.heatmap.nbytes
