"""CVAT for images: one XML file for all the images."""

import math
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotated, Annotations, Box, Edges, around
from convscope.data.importers.layout import split_named
from convscope.data.importers.listing import Files
from convscope.data.importers.text import (
    CVAT_START,
    LabelError,
    class_name,
    declared_size,
    number,
    read_xml,
)
from convscope.errors import InputError

MAX_BYTES = 200 * 10**6
SHAPES = ("box", "polygon", "ellipse", "mask")


def read(files: Files, pictures: Pictures) -> Annotations | None:
    found = Annotations("CVAT", lists_empty_images=True)
    for path in files.with_suffix(".xml"):
        if CVAT_START.search(files.head(path)):
            try:
                _add(found, path, read_xml(files, path, MAX_BYTES), pictures)
            except LabelError as error:
                raise InputError(f"`{path}`: {error}. Export it again.") from None
    return found if found.handled else None


def _add(found: Annotations, path: PurePosixPath, root: Element, pictures: Pictures) -> None:
    if root.find("track") is not None:
        raise InputError(f"`{path}` is “CVAT for video”. Export it as “CVAT for images”.")
    if not any(shape.tag in SHAPES for shape in root.iterfind("image/*")):
        return  # its tags are read as a table of classes
    found.handled.add(path)
    found.classes += [class_name(name.text) for name in root.iterfind(".//labels/label/name")]
    for entry in root.iterfind("image"):
        split = split_named(entry.get("subset", ""))
        try:
            image = pictures.find(entry.get("name", ""), path, split)
        except LabelError as error:
            found.skipped.append(f"`{path}`: {error}.")
            continue
        size = declared_size(entry.get("width"), entry.get("height"))
        labels = Annotated(path, size=size, split=split)
        for position, shape in enumerate((own for own in entry if own.tag in SHAPES), 1):
            place = f"shape {position} of `{image.name}`"
            try:
                labels.boxes.append(Box(class_name(shape.get("label")), _edges(shape), place))
            except LabelError as error:
                labels.leave_out(place, error)
        found.classes += [box.label for box in labels.boxes if box.label not in found.classes]
        found.add(image, labels)


def _edges(shape: Element) -> Edges:
    def values(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    if shape.tag == "polygon":
        pairs = (point.partition(",") for point in shape.get("points", "").split(";"))
        return around([(number(across), number(down)) for across, _, down in pairs])
    if shape.tag == "mask":
        left, top, width, height = values("left", "top", "width", "height")
        return left, top, left + width, top + height
    turn = math.radians(number(shape.get("rotation", 0)))
    cosine, sine = abs(math.cos(turn)), abs(math.sin(turn))
    if shape.tag == "ellipse":
        across, down, wide, high = values("cx", "cy", "rx", "ry")
        reach = math.hypot(wide * cosine, high * sine), math.hypot(wide * sine, high * cosine)
    else:
        left, top, right, bottom = values("xtl", "ytl", "xbr", "ybr")
        across, down = (left + right) / 2, (top + bottom) / 2
        wide, high = (right - left) / 2, (bottom - top) / 2
        reach = wide * cosine + high * sine, wide * sine + high * cosine
    return across - reach[0], down - reach[1], across + reach[0], down + reach[1]
