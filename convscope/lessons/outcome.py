"""What an experiment found: figures that can be drawn without the networks that gave them."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Annotated, Literal, Self

import numpy as np
from PIL import Image
from pydantic import AwareDatetime, Field

from convscope.errors import InputError, suggestion
from convscope.studies.statistics import (
    Sample,
    difference,
    fewest_images,
    interval,
    score_difference,
    score_interval,
)
from convscope.validation import Frozen

LARGEST_LOSSLESS_SIDE = 64


class Measure(Frozen):
    """For each entry, a value from each repeat of the experiment."""

    kind: Literal["measure"] = "measure"
    axis: str
    unit: str = ""
    repeat: Literal["seed", "timing"] | None = "seed"  # nothing, where the value is exact
    values: Mapping[str, tuple[float, ...]]
    images: int | None = Field(default=None, ge=1)  # if the values are scores on so many images
    hits: Mapping[str, tuple[str, ...]] = {}  # as in `Sample`, where they are known

    def entry(self, name: str) -> tuple[float, ...]:
        if name not in self.values:
            nearest = suggestion(name, self.values)
            raise InputError(f"The figure `{self.axis}` has no entry `{name}`.{nearest}")
        return self.values[name]

    def mean(self, name: str) -> tuple[float, float | None]:
        """An entry's mean, and half the width of its 95 % interval over repeats and images."""
        sample = self._sample(name)
        return score_interval(sample) if sample else interval(self.entry(name))

    def gap(self, first: str, second: str) -> tuple[float, float | None]:
        """The first entry's mean less the second's, with such a margin."""
        one = self._sample(first)
        other = self._sample(second)
        if one and other:
            return score_difference(one, other)
        return difference(self.entry(first), self.entry(second))

    def _sample(self, name: str) -> Sample | None:
        images = self.images
        if not images and self.axis.endswith(" accuracy"):  # as release 0.2.0 stored it
            images = fewest_images([value for values in self.values.values() for value in values])
        return Sample(self.entry(name), images, self.hits.get(name, ())) if images else None


class Line(Frozen):
    """The mean over seeds, and the lowest and highest."""

    x: tuple[float, ...] | tuple[str, ...]
    y: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]

    @classmethod
    def over_seeds(
        cls, x: Sequence[float] | Sequence[str], seeds: Sequence[Sequence[float]]
    ) -> Self:
        rows = np.array(seeds, dtype=float)
        y, low, high = (v.round(3).tolist() for v in (rows.mean(0), rows.min(0), rows.max(0)))
        return cls.model_validate({"x": x, "y": y, "low": low, "high": high})


class Lines(Frozen):
    kind: Literal["lines"] = "lines"
    x_axis: str
    y_axis: str
    lines: dict[str, Line]


class Grids(Frozen):
    """Tables of numbers that are shown as colours, on one scale. An empty cell is `None`."""

    kind: Literal["grids"] = "grids"
    x_axis: str = ""
    y_axis: str = ""
    scale: str = ""  # what the colours mean. Without it, the numbers are written in the cells
    rows: tuple[str, ...] | None = None
    grids: Mapping[str, tuple[tuple[float | None, ...], ...]]


class Picture(Frozen):
    caption: str
    source: str = Field(pattern=r"^data:image/(png|jpeg);base64,[A-Za-z0-9+/=]+$")

    @classmethod
    def of(cls, image: Image.Image, caption: str = "") -> Self:
        kind = "png" if max(image.size) <= LARGEST_LOSSLESS_SIDE else "jpeg"
        file = BytesIO()
        image.save(file, kind, quality=85)
        content = b64encode(file.getvalue()).decode()
        return cls(caption=caption, source=f"data:image/{kind};base64,{content}")


class Pictures(Frozen):
    kind: Literal["pictures"] = "pictures"
    rows: dict[str, tuple[Picture, ...]]


Figure = Annotated[Measure | Lines | Grids | Pictures, Field(discriminator="kind")]
Figures = Mapping[str, Figure]


class Outcome(Frozen):
    format: Literal[1] = 1
    digest: str  # the lesson's, when this was made
    made: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    conditions: str
    runs: dict[str, tuple[str, ...]] = {}  # ids, by arm
    figures: dict[str, Figure]

    def measure(self, name: str) -> Measure:
        figure = self.figures.get(name)
        if not isinstance(figure, Measure):
            measures = [key for key, one in self.figures.items() if isinstance(one, Measure)]
            raise InputError(f"`{name}` is not a measure.{suggestion(name, measures)}")
        return figure
