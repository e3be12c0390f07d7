"""A generated colour data set in which each object's place is known."""

import math

import numpy as np
from PIL import Image, ImageDraw

from convscope.data.dataset import DataSet, Outline, Split

SIDE = 32
OVERSAMPLING = 3
COUNTS = {"train": 6000, "val": 600, "test": 1200}


def _ring(radii: list[float]) -> np.ndarray:
    angles = np.linspace(0, 2 * math.pi, len(radii), endpoint=False)
    return np.array(radii) * np.exp(1j * angles)


# Corners as complex numbers, so that turning a shape is one multiplication.
OUTLINES = {
    "circle": _ring([0.9] * 32),
    "square": _ring([1.05] * 4),
    "triangle": _ring([1.1] * 3),
    "star": _ring([1.1, 0.45] * 5),
    "cross": np.outer(1j ** np.arange(4), [1 - 0.27j, 1 + 0.27j, 0.27 + 0.27j]).ravel(),
    "bar": np.array([1 - 0.27j, 1 + 0.27j, -1 + 0.27j, -1 - 0.27j]),
}
OUTLINE = Outline(name="shapes", shape=(3, SIDE, SIDE), classes=tuple(OUTLINES))


def generate() -> DataSet:
    random = np.random.default_rng(0)
    splits = {}
    for name, count in COUNTS.items():
        labels = np.arange(count) % len(OUTLINES)
        images, boxes = zip(*(_draw(OUTLINE.classes[i], random) for i in labels), strict=True)
        splits[name] = Split(np.stack(images), labels, np.array(boxes, dtype=np.float32))
    return DataSet(OUTLINE, splits)


def clouds(side: int, random: np.random.Generator) -> Image.Image:
    patches = Image.fromarray(random.integers(0, 120, (4, 4, 3), dtype=np.uint8))
    return patches.resize((side, side), Image.Resampling.BILINEAR)


def bright_colour(random: np.random.Generator) -> tuple[int, ...]:
    levels = np.array([255, random.integers(120, 256), random.integers(0, 256)])
    return tuple(random.permutation(levels).tolist())


def _draw(kind: str, random: np.random.Generator) -> tuple[np.ndarray, list[float]]:
    side = SIDE * OVERSAMPLING
    canvas = clouds(side, random)
    radius = random.uniform(0.17, 0.28) * side
    centre = complex(*random.uniform(1.1 * radius, side - 1.1 * radius, 2))
    corners = centre + radius * OUTLINES[kind] * np.exp(1j * random.uniform(0, 2 * math.pi))
    points = list(zip(corners.real, corners.imag, strict=True))
    ImageDraw.Draw(canvas).polygon(points, fill=bright_colour(random))
    box = corners.real.min(), corners.imag.min(), corners.real.max(), corners.imag.max()
    return np.asarray(canvas.reduce(OVERSAMPLING)), [edge / OVERSAMPLING for edge in box]
