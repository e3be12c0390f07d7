"""YOLO: a text file for each image, with a line for each object."""

import re
from functools import cache, partial
from pathlib import PurePosixPath

from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotated, Annotations, Box, Edges
from convscope.data.importers.annotations.yolo_settings import Settings, read_settings, settings_for
from convscope.data.importers.listing import Files
from convscope.data.importers.text import (
    MAX_BYTES,
    LabelError,
    number,
    quoted,
)

LINE = re.compile(r"^[ \t]*\d[\d.]*([ \t,;]+-?[\d.][\d.eE+-]*){4}", re.MULTILINE)
FAR_OUTSIDE = 2  # in sides of the image


def read(files: Files, pictures: Pictures) -> Annotations | None:
    paths = files.with_suffix(".txt")
    marked = {path for path in paths if LINE.search(files.head(path))}
    if not marked:
        return None
    choices = read_settings(files)
    nearest = cache(partial(settings_for, choices=choices))
    found = Annotations("YOLO", relative=True, handled={settings.path for settings in choices})
    for path in paths:
        if path in marked or (pictures.has_namesake(path) and path not in found.handled):
            found.handled.add(path)
            try:
                image = pictures.find(path.stem, path)
                found.add(image, _labels(path, files.text(path, MAX_BYTES), nearest(path.parent)))
            except LabelError as error:
                found.skipped.append(f"`{path}` is not used: {error}.")
    in_use = (nearest(folder) for folder in sorted({path.parent for path in marked}))
    found.classes = [name for settings in in_use if settings for name in settings.names.values()]
    return found


def _labels(path: PurePosixPath, text: str, settings: Settings | None) -> Annotated:
    labels = Annotated(path)
    for position, line in enumerate(text.splitlines(), 1):
        if line := line.partition("#")[0].strip():
            try:
                label, *values = _numbers(line)
                edges = _edges(values, bool(settings and settings.has_keypoints))
                labels.boxes.append(Box(_name(label, settings), edges, f"line {position}"))
            except LabelError as error:
                labels.leave_out(f"line {position}", error)
    return labels


def _numbers(line: str) -> list[float]:
    """Reads a line's numbers. A comma marks decimals where blanks separate them."""
    words = [word.strip(",") for word in line.replace(";", " ").split()]
    if len(words) == 1 and "," in line:
        if "." not in line:
            raise LabelError("its commas could mark decimals or separate the numbers")
        words = words[0].split(",")
    return [number(word.replace(",", ".")) for word in words or [line]]


def _edges(values: list[float], has_keypoints: bool) -> Edges:
    """Reads a box. A fifth value is a confidence or a track, and more are an outline."""
    is_box = len(values) in (4, 5) or (has_keypoints and len(values) > 4)
    if not is_box and (len(values) < 6 or len(values) % 2):
        raise LabelError("it is not a class, a centre, a width and a height, nor an outline")
    values = values[:4] if is_box else values
    if max(values) > FAR_OUTSIDE:
        raise LabelError(f"{max(values):g} lies outside the image, whose sides run from 0 to 1")
    if not is_box:
        return min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    across, down, width, height = values
    return across - width / 2, down - height / 2, across + width / 2, down + height / 2


def _name(label: float, settings: Settings | None) -> str:
    if label < 0 or not label.is_integer():
        raise LabelError(f"{quoted(f'{label:g}')} is not the number of a class")
    if not settings:
        return str(int(label))
    if int(label) not in settings.names:
        raise LabelError(f"`{settings.path}` has no class {label:g}")
    return settings.names[int(label)]
