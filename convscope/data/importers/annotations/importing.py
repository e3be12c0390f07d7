"""Turns images and their boxes into a prepared detection data set."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from convscope.data.dataset import SPLITS, Outline, Split
from convscope.data.images import Frame
from convscope.data.importers.annotations.frames import Canvas, canvases, has_lost_its_turn
from convscope.data.importers.annotations.placing import placed
from convscope.data.importers.annotations.records import Annotated, Annotations, Box
from convscope.data.importers.decoding import Decoded, Letterboxing, decode
from convscope.data.importers.layout import Item, natural_order, usual_spellings
from convscope.data.importers.listing import Files
from convscope.data.importers.npz import MAX_CLASSES, can_flip
from convscope.data.importers.splitting import divide, undivided
from convscope.data.importers.target import Target
from convscope.data.objects import rarest_classes, stacked
from convscope.data.quality.report import MOST_LISTED, Fault
from convscope.errors import InputError

MAX_OBJECTS = 3000  # in one image
MAX_ROWS = 50 * 10**6  # images × the most objects in one


def import_annotated(
    files: Files, found: Annotations, target: Target, promised: Outline | None = None
) -> None:
    """Writes images with boxes. A built-in data set has `promised` its shape and classes."""
    _write_decoded(files, found, target, promised)
    target.spool.unlink()  # only now is it no longer mapped, as Windows requires


def _write_decoded(
    files: Files, found: Annotations, target: Target, promised: Outline | None
) -> None:
    _require_usable([labels.boxes for labels in found.images.values()], found, target.name)
    items = [Item(image, "", str(own.split), own.group) for image, own in found.images.items()]
    letterbox = Letterboxing(partial(_objection, found), promised.shape if promised else None)
    decoded = decode(files, items, target, letterbox)
    labelled = [found.images[item.path] for item in decoded.items]
    drawn_on = _canvases(found, labelled, decoded)
    boxes = [
        placed(*image, found.first_pixel)
        for image in zip(labelled, drawn_on, decoded.frames, decoded.regions, strict=True)
    ]
    _require_usable(boxes, found, target.name)
    classes, objects = _numbered(boxes, found.classes, promised.classes if promised else ())
    names = np.array([str(item.path) for item in decoded.items])
    whole = Split(decoded.images, rarest_classes(objects), names=names, objects=objects)
    given = [item.split for item in decoded.items]
    if target.for_scoring:
        rows, report = undivided(given)
    else:
        groups = [item.group for item in decoded.items]
        rows, report = divide(whole, given, regions=decoded.regions, together=groups)
    faults = [fault for labels in labelled for fault in labels.faults]
    outline = Outline(
        name=target.name,
        shape=decoded.shape,
        classes=classes,
        task="detection",
        flips=found.is_nameless or can_flip(classes),
        skipped=(*faults, *sorted(decoded.skipped), *found.skipped),
        value_range=decoded.value_range,
    )
    shown = [
        Fault(split=split, position=position, text=" ".join(labelled[row].faults[:3]))
        for split in SPLITS
        for position, row in enumerate(rows[split])
        if labelled[row].faults
    ]
    noticed = {
        "origin": found.origin,
        "nameless": found.is_nameless,
        "sizes": decoded.sizes,
        "faults": tuple(shown[:MOST_LISTED]),
        "unused_classes": tuple(c for c in dict.fromkeys(found.classes) if c not in classes),
        "unlabelled": sum(i.path == found.images[i.path].source for i in decoded.items),
        "turned": sum(frame.orientation > 1 for frame in decoded.frames),
        "turned_boxes": sum(canvas.orientation > 1 for canvas in drawn_on),
    }
    target.write(outline, report.model_copy(update=noticed), whole, rows)


def _objection(found: Annotations, item: Item, frame: Frame) -> str:
    labels = found.images[item.path]
    if not has_lost_its_turn(labels, frame):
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
    """Numbers the classes that have objects. Those typed by hand get one spelling."""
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
    limit = min(MAX_OBJECTS, MAX_ROWS // len(boxes))
    if len(labels.boxes) > limit:
        raise InputError(
            f"`{fullest}` has {len(labels.boxes):,} objects, past the limit of {limit:,} for one "
            "image. Cut it into tiles."
        )
    if len({box.label for own in boxes for box in own}) > MAX_CLASSES:
        raise InputError(f"`{name}` has more than the limit of {MAX_CLASSES:,} classes.")
