"""Pascal VOC: an XML file for each image."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotated, Annotations, Box, Edges
from convscope.data.importers.listing import Files
from convscope.data.importers.text import (
    MAX_BYTES,
    LabelError,
    class_name,
    declared_size,
    number,
    read_xml,
)
from convscope.data.objects import DIFFICULT, SCORED

START = re.compile(r"<annotation[\s>/]")
EDGES = ("xmin", "ymin", "xmax", "ymax")


def read(files: Files, pictures: Pictures) -> Annotations | None:
    paths = files.with_suffix(".xml")
    marked = {path for path in paths if START.search(files.head(path))}
    if not marked:
        return None
    found = Annotations("Pascal VOC")
    for path in sorted(paths, key=lambda path: not pictures.has_namesake(path)):
        if path in marked or pictures.has_namesake(path):
            found.handled.add(path)
            try:
                _add(found, path, read_xml(files, path, MAX_BYTES), pictures)
            except LabelError as error:
                found.skipped.append(f"`{path}` is not used: {error}.")
                with suppress(LabelError):  # its image must not pass for one without objects
                    found.handled.add(pictures.find(path.stem, path))
    edges = [box.edges for labels in found.images.values() for box in labels.boxes]
    # The format counts pixels from 1, but many tools write it counting from 0.
    if edges and min(map(min, edges)) == 1 and all(e.is_integer() for box in edges for e in box):
        found.first_pixel = 1
    return found


def _add(found: Annotations, path: PurePosixPath, root: Element, pictures: Pictures) -> None:
    if root.tag != "annotation":
        raise LabelError("it is not a Pascal VOC `<annotation>`")
    image = pictures.find_for(path, root.findtext("filename", "").strip())
    size = declared_size(root.findtext("size/width"), root.findtext("size/height"))
    labels = Annotated(path, size=size)
    for position, element in enumerate(root.iter("object"), 1):
        place = f"object {position}"
        is_difficult = element.findtext("difficult", "").strip().lower() in ("1", "true")
        try:
            label = class_name(element.findtext("name"))
            labels.boxes.append(
                Box(label, _edges(element), place, DIFFICULT if is_difficult else SCORED)
            )
        except LabelError as error:
            labels.leave_out(place, error)
    found.add(image, labels)


def _edges(element: Element) -> Edges:
    """The object's own, and not those of a `<part>` such as a person's hand."""
    box = element.find("bndbox")
    if box is None:
        raise LabelError("it has no `<bndbox>`")
    left, top, right, bottom = (number(box.findtext(edge)) for edge in EDGES)
    return left, top, right, bottom
