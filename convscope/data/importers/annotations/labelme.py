"""LabelMe: a JSON file for each image, with its shapes as lists of points."""

import json
import math
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotated, Annotations, Box, Edges, around
from convscope.data.importers.listing import Files
from convscope.data.importers.text import (
    LabelError,
    class_name,
    declared_size,
    number,
    quoted,
)
from convscope.errors import first_line

MAX_BYTES = 100 * 10**6  # a file may hold its image too
START = re.compile(r'\{.*"(shapes|imageData|imagePath)"\s*:', re.DOTALL)
WITHOUT_AREA = ("point", "points", "line", "linestrip")


def read(files: Files, pictures: Pictures) -> Annotations | None:
    paths = files.with_suffix(".json")
    marked = {path for path in paths if START.match(files.head(path))}
    if not marked:
        return None
    found = Annotations("LabelMe")
    for path in paths:
        if path in marked or pictures.has_namesake(path):
            found.handled.add(path)
            try:
                _add(found, path, _parsed(files.text(path, MAX_BYTES)), pictures)
            except LabelError as error:
                found.skipped.append(f"`{path}` is not used: {error}.")
                with suppress(LabelError):  # its image must not pass for one without objects
                    found.handled.add(pictures.find(path.stem, path))
    return found


def _parsed(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LabelError(f"it is not valid JSON ({first_line(error)})") from None
    if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
        raise LabelError("it has no list of `shapes`")
    return document


def _add(
    found: Annotations, path: PurePosixPath, document: dict[str, Any], pictures: Pictures
) -> None:
    image = pictures.find_for(path, str(document.get("imagePath") or ""))
    size = declared_size(document.get("imageWidth"), document.get("imageHeight"))
    labels = Annotated(path, size=size)
    for position, shape in enumerate(document["shapes"], 1):
        place = f"shape {position}"
        try:
            edges = _edges(shape)
            labels.boxes.append(Box(class_name(shape.get("label")), edges, place))
        except LabelError as error:
            labels.leave_out(place, error)
    found.add(image, labels)


def _edges(shape: Any) -> Edges:
    try:
        points = [(number(across), number(down)) for across, down in shape["points"]]
    except (TypeError, KeyError, ValueError):
        raise LabelError("its `points` are not pairs of numbers") from None
    kind = shape.get("shape_type")
    if kind in WITHOUT_AREA or len(points) < 2:
        raise LabelError(f"a {quoted(kind or 'point')} encloses nothing")
    if kind != "circle":
        return around(points)
    across, down = points[0]
    radius = math.dist(points[0], points[1])
    return across - radius, down - radius, across + radius, down + radius
