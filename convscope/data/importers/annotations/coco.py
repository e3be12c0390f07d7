"""COCO: a JSON file for all the images, or one for each split."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotated, Annotations, Box, Edges
from convscope.data.importers.layout import split_named
from convscope.data.importers.listing import Files
from convscope.data.importers.text import (
    LabelError,
    class_name,
    declared_size,
    number,
    quoted,
)
from convscope.data.objects import CROWD, DIFFICULT, SCORED
from convscope.errors import InputError, first_line

MAX_BYTES = 500 * 10**6  # COCO's own training file fits
START = re.compile(r'\{.*"(images|annotations|categories|info|licenses)"\s*:', re.DOTALL)
HAS_BOXES = re.compile(r'"(bbox|segmentation|categories|file_name)"\s*:')
OTHER_TASKS = ("captions", "person_keypoints", "stuff", "panoptic", "image_info")
PRECEDENCE = ("test", "val", "train", None)  # for an image that several files list
FLAGS = {"iscrowd": CROWD, "ignore": DIFFICULT}  # converters from Pascal VOC write `ignore`

Entry = dict[str, Any]


def read(files: Files, pictures: Pictures) -> Annotations | None:
    paths = [path for path in files.with_suffix(".json") if START.match(files.head(path))]
    paths = [path for path in paths if not path.name.lower().startswith(OTHER_TASKS)] or paths
    splits = {path: _split(path, pictures) for path in paths}
    found = Annotations("COCO", lists_empty_images=True)
    for path in sorted(paths, key=lambda path: PRECEDENCE.index(splits[path])):
        document = _parsed(path, files.text(path, MAX_BYTES))
        has_boxes = any({"bbox", "segmentation"} & {*e} for e in _entries(document, "annotations"))
        if has_boxes and _entries(document, "images"):
            found.handled.add(path)
            _add(found, path, splits[path], document, pictures)
    return found if found.handled else None


def _split(path: PurePosixPath, pictures: Pictures) -> str | None:
    words = reversed(re.split(r"[\W_]+", path.stem))
    return next(filter(None, map(split_named, words)), None) or pictures.split_of(path)


def _parsed(path: PurePosixPath, text: str) -> Entry:
    try:
        return json.loads(text, object_hook=_without_outline)
    except (ValueError, RecursionError) as error:
        if not HAS_BOXES.search(text):
            return {}
        raise InputError(
            f"`{path}` is not valid JSON ({first_line(error)}). Export it again."
        ) from None


def _without_outline(entry: Entry) -> Entry:
    """Drops the outline of an object that has a box, since outlines take most of the memory."""
    if entry.get("bbox"):
        entry.pop("segmentation", None)
    return entry


def _entries(document: Entry, key: str) -> list[Entry]:
    entries = document.get(key)
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def _add(
    found: Annotations, path: PurePosixPath, split: str | None, document: Entry, pictures: Pictures
) -> None:
    names = _class_names(path, document)
    found.classes += names.values()
    labelled: dict[str, Annotated] = {}
    images = []
    for entry in _entries(document, "images"):
        key = _key(entry.get("id"))
        if key in labelled:
            raise InputError(
                f"`{path}` gives the id {quoted(key)} to two images, so their boxes cannot be told "
                "apart. Export it again."
            )
        size = declared_size(entry.get("width"), entry.get("height"))
        labelled[key] = Annotated(path, size=size, split=split)
        name = entry.get("file_name") or entry.get("filename") or entry.get("coco_url") or key
        try:
            images.append((pictures.find(str(name), path, split), labelled[key]))
        except LabelError as error:
            found.skipped.append(f"`{path}`, image {quoted(key)}: {error}.")
    shown = {id(labels): image.name for image, labels in images}
    for position, entry in enumerate(_entries(document, "annotations"), 1):
        place = f"annotation {position}"
        key = _key(entry.get("image_id"))
        labels = labelled.get(key)
        if not labels:
            found.skipped.append(f"`{path}`, {place}: no image has the id {quoted(key)}.")
        elif id(labels) in shown:
            _add_box(labels, f"{place}, of `{shown[id(labels)]}`", entry, names)
    for image, labels in images:
        found.add(image, labels)


def _add_box(labels: Annotated, place: str, entry: Entry, names: dict[str, str]) -> None:
    flag = next((FLAGS[key] for key in FLAGS if entry.get(key) in (1, "1")), SCORED)
    try:
        category = _key(entry.get("category_id"))
        if category not in names:
            raise LabelError(f"no category has the id {quoted(category)}")
        labels.boxes.append(Box(names[category], _edges(entry), place, flag))
    except LabelError as error:
        labels.leave_out(place, error)


def _class_names(path: PurePosixPath, document: Entry) -> dict[str, str]:
    """The classes' names by id, in the order of the ids, which may have gaps."""
    categories = _entries(document, "categories")
    used = {_key(entry.get("category_id")) for entry in _entries(document, "annotations")}
    parents = {str(c.get("supercategory")) for c in categories}
    try:
        names = {_key(c.get("id")): class_name(c.get("name")) for c in categories}
    except LabelError as error:
        raise InputError(f"`{path}`, categories: {error}. Export it again.") from None
    names = names or {key: key for key in used if key}
    # Roboflow lists the project as a first category, the parent of the real ones.
    real = (key for key, name in names.items() if key in used or name not in parents)
    return {key: names[key] for key in sorted(real, key=lambda key: (len(key), key))}


def _key(value: object) -> str:
    """Ids come as 1, 1.0 and "1", even in one file."""
    return str(value).removesuffix(".0") if isinstance(value, str | int | float) else ""


def _edges(entry: Entry) -> Edges:
    box = entry.get("bbox")
    outlines = entry.get("segmentation")
    if isinstance(box, list) and len(box) == 4:
        left, top, width, height = map(number, box)
        return left, top, left + width, top + height
    if not box and isinstance(outlines, list):
        points = [number(value) for part in outlines if isinstance(part, list) for value in part]
        if len(points) >= 4:
            return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
    raise LabelError("`bbox` is not four numbers")
