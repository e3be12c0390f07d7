"""Recognises a source with boxes, and settles which of its images are used."""

import re
from pathlib import PurePosixPath

from convscope.data.importers import label_table
from convscope.data.importers.annotations import coco, voc, yolo
from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotated, Annotations
from convscope.data.importers.annotations.splits import given_splits
from convscope.data.importers.annotations.text import with_suffix
from convscope.data.importers.layout import items_in_folders
from convscope.data.importers.listing import Files
from convscope.errors import InputError

STRAY_SHARE = 0.25  # with boxes for fewer of its images, a source that has classes keeps them
BACKGROUNDS = re.compile(r"backgrounds?|negatives?|empty")
# What exports bring along, and nobody misses.
PAPERWORK = re.compile(
    r"readme.*|licen[sc]e.*|notes\.json|labelmap\.txt|label_map\.pbtxt|.*\.(data|cache)"
)


def find_annotations(files: Files, name: str) -> Annotations | None:
    """Nothing, if the files are not a detection data set. Each image comes with its split."""
    if not with_suffix(files, ".json", ".xml", ".txt"):
        return None
    pictures = Pictures(files)
    readings = [found for layout in (coco, voc, yolo) if (found := layout.read(files, pictures))]
    if not readings:
        return None
    found = max(readings, key=lambda reading: len(reading.images))
    boxed = sum(bool(labels.boxes or labels.faults) for labels in found.images.values())
    has_folders = len({item.label for item in items_in_folders(pictures.paths)}) > 1
    has_classes = has_folders or with_suffix(files, *label_table.SUFFIXES)
    if has_classes and boxed < STRAY_SHARE * len(pictures.paths):
        return None
    if not found.images:
        raise InputError(
            f"`{name}` has {found.layout} labels, but none with its image. "
            f"{' '.join(found.skipped[:1])} Give a folder or ZIP that holds both."
        )
    if not found.lists_empty_images:
        elsewhere = {path for other in readings for path in (*other.images, *other.handled)}
        _add_empty_images(found, [path for path in pictures.paths if path not in elsewhere])
    splits = given_splits(files, pictures, found)
    _report_unused(found, files, pictures)
    found.images = {image: found.images[image] for image in sorted(splits, key=str)}
    for image, labels in found.images.items():
        labels.split = splits[image]
    return found


def _add_empty_images(found: Annotations, unlabelled: list[PurePosixPath]) -> None:
    """Tools write no file for an image without objects. A folder with none was never labelled."""
    folders = {image.parent for image in found.images}
    for image in unlabelled:
        if image.parent in folders or BACKGROUNDS.fullmatch(image.parent.name.lower()):
            found.images[image] = Annotated(source=image)


def _report_unused(found: Annotations, files: Files, pictures: Pictures) -> None:
    known = set(pictures.paths)
    for path in files:
        if path in found.images or path in found.handled or PAPERWORK.fullmatch(path.name.lower()):
            continue
        what = "has no {} labels" if path in known else "is neither an image nor its {} labels"
        found.skipped.append(f"`{path}` {what.format(found.layout)}.")
