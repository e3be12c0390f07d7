"""Boxes drawn over an image, the same way on every page."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw, ImageFont

from convscope.data.objects import present
from convscope.palette import ACCENT, SERIES

LONGEST_LABEL = 28  # characters
LIGHT = 140  # the grey level above which text is black


def class_colour(label: float) -> str:
    return SERIES[int(label) % len(SERIES)]


def draw_boxes(
    image: Image.Image,
    boxes: ArrayLike,
    labels: Sequence[str] = (),
    colours: Sequence[str] = (),
    *,
    faint: Iterable[object] = (),
    side: int = 0,
) -> Image.Image:
    """A copy of `image` with `boxes` (left, top, right, bottom, in its pixels) drawn on it.

    `labels`, `colours` and `faint` (a thin line) hold a value a box. With `side`, the image is
    first resized to that longer side, so that lines and text are sharp at the size shown.
    """
    scale = side / max(image.size) if side else 1
    width, height = (max(1, round(own * scale)) for own in image.size)
    picture = image.convert("RGB").resize((width, height), Image.Resampling.BILINEAR)
    edges = (np.reshape(np.asarray(boxes, float), (-1, 4)) * scale).round()
    edges = edges.clip(0, [width - 1, height - 1] * 2)
    edges[:, 2:] = np.maximum(edges[:, :2], edges[:, 2:])
    colours = colours or [ACCENT] * len(edges)
    thin = list(faint) or [False] * len(edges)
    pen = ImageDraw.Draw(picture)
    line = max(2, round(max(width, height) / 220))
    for box, colour, is_thin in zip(edges.tolist(), colours, thin, strict=True):
        pen.rectangle(box, outline=colour, width=1 if is_thin else line)
    # The first box matters most, as where they are sorted by confidence, so its tag lies on top.
    for box, label, colour in reversed(list(zip(edges.tolist(), labels, colours, strict=False))):
        if label:
            _tag(pen, picture.size, box, label, colour)
    return picture


def draw_objects(
    image: Image.Image, objects: np.ndarray, classes: Sequence[str] = (), side: int = 0
) -> Image.Image:
    """One image's rows of `Split.objects`, in their classes' colours, and named if `classes` are
    given. Objects that are not scored get a thin line."""
    rows = present(np.asarray(objects))
    names = [classes[int(label)] for label in rows[:, 0]] if classes else []
    colours = [class_colour(label) for label in rows[:, 0]]
    return draw_boxes(image, rows[:, 1:5], names, colours, faint=rows[:, 5:].ravel(), side=side)


def _tag(
    pen: ImageDraw.ImageDraw, size: tuple[int, int], box: list[float], label: str, colour: str
) -> None:
    text = " ".join(label.split())
    if len(text) > LONGEST_LABEL:  # the end may hold a confidence
        text = f"{text[: LONGEST_LABEL - 7]}…{text[-6:]}"
    points = max(11, round(max(size) / 42))
    font = _font(points)
    margin = max(2, points // 5)
    width, height = font.getlength(text) + 2 * margin, points + margin + 1
    left = max(0, min(box[0], size[0] - width))
    # Above the box, or else inside it, unless it would hide much of a small object.
    is_small = box[3] - box[1] < 3 * height and box[3] + height < size[1]
    top = box[1] - height if box[1] >= height else box[3] if is_small else box[1]
    pen.rectangle((left, top, left + width, top + height), fill=colour)
    ink = "black" if np.ravel(ImageColor.getcolor(colour, "L"))[0] > LIGHT else "white"
    pen.text((left + margin, top + height / 2), text, ink, font, anchor="lm")


@cache
def _font(points: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has no accents, Greek or Cyrillic. Importing it is slow."""
    package = find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    return ImageFont.truetype(fonts / "DejaVuSans.ttf", points)
