"""A generated detection data set: scenes with a few of the shapes in each."""

import math

import numpy as np
from PIL import Image, ImageDraw

from convscope.data.builtin.shapes import OUTLINES, bright_colour, clouds
from convscope.data.dataset import DataSet, Outline, Split
from convscope.data.objects import rarest_classes, stacked

SIDE = 128
OVERSAMPLING = 4
COUNTS = {"train": 3000, "val": 200, "test": 400}
SMALLEST, LARGEST = 18, 56  # a box's longer side, in pixels
MOST_OBJECTS = 4
EMPTY_SHARE = 0.03
MOST_OVERLAP = 0.1  # as a share of the smaller box
TRIES = 20
OUTLINE = Outline(
    name="shapes-boxes", shape=(3, SIDE, SIDE), classes=tuple(OUTLINES), task="detection"
)

Edges = tuple[float, float, float, float]


def generate() -> DataSet:
    random = np.random.default_rng(0)
    splits = {}
    for name, count in COUNTS.items():
        images, rows = zip(*(_scene(random) for _ in range(count)), strict=True)
        objects = stacked(rows)
        splits[name] = Split(np.stack(images), rarest_classes(objects), objects=objects)
    return DataSet(OUTLINE, splits)


def _scene(random: np.random.Generator) -> tuple[np.ndarray, list[tuple[float, ...]]]:
    canvas = clouds(SIDE, random)
    rows = list[tuple[float, ...]]()
    taken = list[Edges]()
    count = 0 if random.random() < EMPTY_SHARE else random.integers(1, MOST_OBJECTS + 1)
    for label in random.integers(len(OUTLINES), size=count):
        corners = OUTLINES[OUTLINE.classes[label]] * np.exp(1j * random.uniform(0, 2 * math.pi))
        corners -= complex(corners.real.min(), corners.imag.min())
        corners *= random.uniform(SMALLEST, LARGEST) / max(corners.real.max(), corners.imag.max())
        if box := _free_place(corners.real.max(), corners.imag.max(), taken, random):
            _paint(canvas, corners + complex(*box[:2]), bright_colour(random))
            taken.append(box)
            rows.append((label, *box, 0))
    return np.asarray(canvas), rows


def _free_place(
    width: float, height: float, taken: list[Edges], random: np.random.Generator
) -> Edges | None:
    for _ in range(TRIES):
        left, top = random.uniform(0, SIDE - width), random.uniform(0, SIDE - height)
        box = (left, top, left + width, top + height)
        if all(_overlap(box, other) <= MOST_OVERLAP for other in taken):
            return box
    return None


def _overlap(one: Edges, other: Edges) -> float:
    across = min(one[2], other[2]) - max(one[0], other[0])
    down = min(one[3], other[3]) - max(one[1], other[1])
    smaller = min((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other))
    return max(0, across) * max(0, down) / smaller


def _paint(canvas: Image.Image, corners: np.ndarray, colour: tuple[int, ...]) -> None:
    """Draws a shape. Only its own patch is oversampled, which is quicker than the whole scene."""
    left, top = int(corners.real.min()), int(corners.imag.min())
    inside = corners - complex(left, top)
    size = (OVERSAMPLING * math.ceil(side.max()) for side in (inside.real, inside.imag))
    mask = Image.new("L", (next(size), next(size)))
    points = zip(OVERSAMPLING * inside.real, OVERSAMPLING * inside.imag, strict=True)
    ImageDraw.Draw(mask).polygon(list(points), fill=255)
    canvas.paste(colour, (left, top), mask.reduce(OVERSAMPLING))
