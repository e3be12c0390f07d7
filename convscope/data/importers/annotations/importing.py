"""Turns images and their boxes into a prepared detection data set."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from convscope.data.dataset import SPLITS, Outline, Split, write_data
from convscope.data.images import Frame
from convscope.data.importers.annotations.frames import Canvas, canvases, has_lost_its_turn
from convscope.data.importers.annotations.placing import placed
from convscope.data.importers.annotations.records import Annotated, Annotations, Box
from convscope.data.importers.decoding import Decoded, Letterboxing, decode
from convscope.data.importers.label_table import usual_spellings
from convscope.data.importers.layout import Item, natural_order
from convscope.data.importers.listing import Files
from convscope.data.importers.npz import MAX_CLASSES, can_flip
from convscope.data.importers.splitting import divide
from convscope.data.objects import rarest_classes, stacked
from convscope.data.quality.report import MOST_LISTED, Fault
from convscope.errors import InputError
from convscope.progress import Progress

MAX_OBJECTS = 3000  # in one image
MAX_ROWS = 50 * 10**6  # images × the most objects in one


def write_annotated(
    files: Files, found: Annotations, name: str, spool: Path, progress: Progress,
    promised: Outline | None,
) -> None:  # fmt: skip
    """Fills the folder that `spool` lies in."""
    _require_usable([labels.boxes for labels in found.images.values()], found, name)
    items = [Item(image, "", str(labels.split)) for image, labels in found.images.items()]
    letterbox = Letterboxing(partial(_objection, found), promised.shape if promised else None)
    decoded = decode(files, items, spool, progress, letterbox)
    labelled = [found.images[item.path] for item in decoded.items]
    drawn_on = _canvases(found, labelled, decoded)
    boxes = [
        placed(*image, found.first_pixel)
        for image in zip(labelled, drawn_on, decoded.frames, decoded.regions, strict=True)
    ]
    _require_usable(boxes, found, name)
    classes, objects = _numbered(boxes, found.classes, promised.classes if promised else ())
    names = np.array([str(item.path) for item in decoded.items])
    whole = Split(decoded.images, rarest_classes(objects), names=names, objects=objects)
    rows, report = divide(whole, [item.split for item in decoded.items], regions=decoded.regions)
    faults = [fault for labels in labelled for fault in labels.faults]
    _, height, width, channels = decoded.images.shape
    outline = Outline(
        name=name, shape=(channels, height, width), classes=classes, task="detection",
        flips=found.is_nameless or can_flip(classes),
        skipped=(*faults, *sorted(decoded.skipped), *found.skipped),
    )  # fmt: skip
    shown = [
        Fault(split=split, position=position, text=" ".join(labelled[row].faults[:3]))
        for split in SPLITS
        for position, row in enumerate(rows[split])
        if labelled[row].faults
    ]
    noticed = {
        "origin": f"{found.layout} files",
        "nameless": found.is_nameless,
        "sizes": decoded.sizes,
        "faults": tuple(shown[:MOST_LISTED]),
        "unused_classes": tuple(c for c in dict.fromkeys(found.classes) if c not in classes),
        "unlabelled": sum(i.path == found.images[i.path].source for i in decoded.items),
        "turned": sum(frame.orientation > 1 for frame in decoded.frames),
        "turned_boxes": sum(canvas.orientation > 1 for canvas in drawn_on),
    }
    splits = {split: (whole, rows[split]) for split in SPLITS}
    write_data(spool.parent, outline, report.model_copy(update=noticed), splits)


def _objection(found: Annotations, item: Item, frame: Frame) -> str:
    if not has_lost_its_turn(labels := found.images[item.path], frame):
        return ""
    return f"`{item.path}` was turned after `{labels.source}` labelled it. Label it again."


def _canvases(found: Annotations, labelled: list[Annotated], decoded: Decoded) -> list[Canvas]:
    # Converters also write shares where the format asks for pixels.
    if found.relative or all(max(box.edges) < 1.5 for own in labelled for box in own.boxes):
        return [Canvas((1, 1))] * len(labelled)
    return canvases(labelled, decoded.frames)


def _numbered(
    boxes: list[list[Box]], declared: list[str], promised: tuple[str, ...]
) -> tuple[tuple[str, ...], np.ndarray]:
    """Classes without objects are left out. Those typed by hand get one spelling."""
    labels = [box.label for own in boxes for box in own]
    usual = {label: label for label in labels} if declared else usual_spellings(labels)
    order = dict.fromkeys(declared or sorted(usual.values(), key=natural_order))
    classes = promised or tuple(label for label in order if label in usual)
    numbers = {label: number for number, label in enumerate(classes)}
    rows = [[(numbers[usual[b.label]], *b.edges, b.flag) for b in own] for own in boxes]
    return classes, stacked(rows)


def _require_usable(boxes: Sequence[list[Box]], found: Annotations, name: str) -> None:
    if not any(boxes):
        faults = [fault for labels in found.images.values() for fault in labels.faults]
        cause = next(iter(faults + found.skipped), "Draw some, and export them again.")
        raise InputError(f"`{name}` has {found.layout} labels, but no usable boxes. {cause}")
    fullest, labels = max(found.images.items(), key=lambda entry: len(entry[1].boxes))
    if (most := len(labels.boxes)) > min(MAX_OBJECTS, MAX_ROWS // len(boxes)):
        raise InputError(
            f"`{fullest}` has {most:,} objects, past the limit of "
            f"{min(MAX_OBJECTS, MAX_ROWS // len(boxes)):,} for one image. Cut it into tiles."
        )
    if len({box.label for own in boxes for box in own}) > MAX_CLASSES:
        raise InputError(f"`{name}` has more than the limit of {MAX_CLASSES:,} classes.")
