"""What a reader finds in label files, before it is checked against the images."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from convscope.data.objects import SCORED
from convscope.data.reading import Part

Edges = tuple[float, float, float, float]  # left, top, right, bottom
Size = tuple[float, float]  # width, height


def around(points: Sequence[tuple[float, float]]) -> Edges:
    """The smallest upright box that holds the points."""
    across, down = zip(*points, strict=True)
    return min(across), min(down), max(across), max(down)


class Box(NamedTuple):
    label: str
    edges: Edges
    place: str  # in its file, as in "line 3"
    flag: int = SCORED


@dataclass
class Annotated:
    """One image's labels."""

    source: PurePosixPath
    boxes: list[Box] = field(default_factory=list)
    size: Size | None = None  # of the image, as the file declares it
    split: str | None = None
    group: str = ""
    faults: list[str] = field(default_factory=list)

    def report(self, place: str, fault: str) -> None:
        self.faults.append(f"`{self.source}`, {place}: {fault}")

    def leave_out(self, place: str, cause: object) -> None:
        self.report(place, f"{cause}, so the box is left out.")


@dataclass
class Annotations:
    layout: str
    images: dict[PurePosixPath, Annotated] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)  # in their own order, if they are declared
    relative: bool = False  # whether edges are shares of the image, or else pixels
    first_pixel: int = 0
    lists_empty_images: bool = False  # so that nothing is known of an image that it leaves out
    handled: set[PurePosixPath] = field(default_factory=set)  # files that are used or reported
    skipped: list[str] = field(default_factory=list)
    described_as: str = ""  # where the layout's name does not say enough
    parts: list[Part] = field(default_factory=list)  # what the user can change

    @property
    def origin(self) -> str:
        return self.described_as or f"{self.layout} files"

    @property
    def is_nameless(self) -> bool:
        """Whether its classes are known by their numbers alone."""
        return self.layout == "YOLO" and not self.classes

    def add(self, image: PurePosixPath, labels: Annotated) -> None:
        """Adds an image's labels, unless it has some already."""
        first = self.images.setdefault(image, labels)
        if [box[:2] for box in first.boxes] != [box[:2] for box in labels.boxes]:
            self.skipped.append(
                f"`{labels.source}` labels `{image}` again, differently. `{first.source}` is used."
            )
