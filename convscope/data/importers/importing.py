"""Turns labelled images, or arrays, into a prepared data set."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from convscope.data.dataset import SPLITS, Outline, Split, with_validation
from convscope.data.importers.decoding import decode
from convscope.data.importers.layout import Item, natural_order
from convscope.data.importers.listing import Files
from convscope.data.importers.npz import MAX_CLASSES, Arrays, can_flip, splits_of
from convscope.data.importers.splitting import divide, undivided
from convscope.data.importers.target import Target
from convscope.data.reading import UntrainableError
from convscope.errors import InputError


@dataclass(frozen=True)
class Labelled:
    items: Sequence[Item]
    origin: str  # where the classes come from, as a phrase
    skipped: Sequence[str] = ()


def import_images(files: Files, labelled: Labelled, target: Target) -> None:
    require_classes({item.label for item in labelled.items}, target.name, target.for_scoring)
    _write_decoded(files, labelled, target)
    target.spool.unlink()  # only now is it no longer mapped, as Windows requires


def import_arrays(arrays: Arrays, as_given: bool, target: Target) -> None:
    """Writes arrays. With `as_given` they keep their order, and are split as a built-in set is."""
    outline, given = splits_of(arrays, target.name, target.value_range)
    splits = with_validation(given) if as_given and not target.for_scoring else given
    whole = Split(
        np.concatenate([split.images for split in splits.values()]),
        np.concatenate([split.labels for split in splits.values()]),
    )
    places = [key for key in splits for _ in range(len(splits[key]))]
    rows, report = undivided(places) if target.for_scoring else divide(whole, places, as_given)
    made = {*report.made_splits, *(split for split in SPLITS if split not in given)}
    report = report.model_copy(update={"made_splits": tuple(s for s in SPLITS if s in made)})
    target.write(outline, report, whole, rows)


def require_classes(classes: Collection[str], name: str, for_scoring: bool = False) -> None:
    if len(classes) < (1 if for_scoring else 2):
        found = f"only the class `{min(classes)}`" if classes else "no classes"
        raise UntrainableError(
            f"`{name}` has {found}, and a classifier needs two or more. Put each class's images "
            "in a folder of its name, or add a CSV of file names and labels. For a detector, add "
            "boxes in a format such as Pascal VOC, COCO or YOLO."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"`{name}` has more than the limit of {MAX_CLASSES:,} classes.")


def _write_decoded(files: Files, labelled: Labelled, target: Target) -> None:
    decoded = decode(files, labelled.items, target)
    items = decoded.items
    classes = tuple(sorted({item.label for item in items}, key=natural_order))
    require_classes(classes, target.name, target.for_scoring)
    numbers = {label: number for number, label in enumerate(classes)}
    labels = np.array([numbers[item.label] for item in items], np.int64)
    whole = Split(decoded.images, labels, names=np.array([str(item.path) for item in items]))
    given = [item.split for item in items]
    if target.for_scoring:
        rows, report = undivided(given)
    else:
        rows, report = divide(whole, given, together=[item.group for item in items])
    outline = Outline(
        name=target.name,
        shape=decoded.shape,
        classes=classes,
        flips=can_flip(classes),
        skipped=(*sorted(decoded.skipped), *labelled.skipped),
        value_range=decoded.value_range,
    )
    report = report.model_copy(update={"origin": labelled.origin, "sizes": decoded.sizes})
    target.write(outline, report, whole, rows)
