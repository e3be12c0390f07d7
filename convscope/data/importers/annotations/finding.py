"""Reads a source's files of boxes, and settles which of its images are used."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from convscope.data.importers.annotations import coco, cvat, labelme, voc, yolo
from convscope.data.importers.annotations.pictures import Pictures
from convscope.data.importers.annotations.records import Annotated, Annotations
from convscope.data.importers.annotations.splits import splits_of
from convscope.data.importers.listing import Files
from convscope.errors import InputError

FORMATS = (coco, voc, yolo, labelme, cvat)
BACKGROUNDS = re.compile(r"backgrounds?|negatives?|empty")
# What exports bring along, and nobody misses.
PAPERWORK = re.compile(
    r"readme.*|licen[sc]e.*|notes\.json|labelmap\.txt|label_map\.pbtxt|.*\.(data|cache)"
)


def read_box_files(files: Files, pictures: Pictures) -> list[Annotations]:
    """The boxes in each format that the files have."""
    return list(filter(None, (format.read(files, pictures) for format in FORMATS)))


def require_images(found: Annotations, name: str) -> None:
    if not found.images:
        raise InputError(
            f"`{name}` has {found.layout} labels, but none with its image. "
            f"{' '.join(found.skipped[:1])} Give a folder or ZIP that holds both."
        )


def settle(
    found: Annotations, readings: Sequence[Annotations], files: Files, pictures: Pictures, name: str
) -> None:
    """Completes `found`, one of the `readings`, with its empty images and each image's split."""
    require_images(found, name)
    if not found.lists_empty_images:
        elsewhere = {path for other in readings for path in (*other.images, *other.handled)}
        _add_empty_images(found, [path for path in pictures.paths if path not in elsewhere])
    splits = splits_of(files, pictures, found)
    _report_unused(found, files, pictures)
    found.images = {image: found.images[image] for image in sorted(splits, key=str)}
    for image, labels in found.images.items():
        labels.split = splits[image]


def _add_empty_images(found: Annotations, unlabelled: list[PurePosixPath]) -> None:
    """Adds images without a label file as empty, unless their whole folder has none."""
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
