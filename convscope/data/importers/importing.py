"""Turns a user's files into a prepared data set."""

from pathlib import Path, PurePosixPath

import numpy as np

from convscope.data.dataset import SPLITS, Outline, Split, with_validation, write_data
from convscope.data.importers.annotations.finding import find_annotations
from convscope.data.importers.annotations.importing import write_annotated
from convscope.data.importers.annotations.records import Annotations
from convscope.data.importers.decoding import decode
from convscope.data.importers.idx import idx_arrays
from convscope.data.importers.labelling import Labelled, label_images
from convscope.data.importers.layout import natural_order
from convscope.data.importers.listing import Files
from convscope.data.importers.npz import MAX_CLASSES, Arrays, can_flip, npz_arrays, splits_of
from convscope.data.importers.splitting import divide
from convscope.errors import InputError
from convscope.progress import Progress

SPOOL = "decoded"


def import_files(
    files: Files, name: str, folder: Path, progress: Progress, table: PurePosixPath | None = None
) -> None:
    """Fills `folder`. With `table`, the files are images that it labels."""
    if not table and (arrays := npz_arrays(files, name)):
        _import_arrays(arrays, name, folder, as_given="test" in arrays)
    elif not table and (arrays := idx_arrays(files)):
        _import_arrays(arrays, name, folder, as_given=False)
    elif not table and (annotations := find_annotations(files, name)):
        import_annotated(files, annotations, name, folder, progress)
    else:
        import_images(files, label_images(files, name, table), name, folder, progress)


def import_annotated(
    files: Files, annotations: Annotations, name: str, folder: Path, progress: Progress,
    promised: Outline | None = None,
) -> None:  # fmt: skip
    """A built-in data set has `promised` its shape and classes before the download."""
    write_annotated(files, annotations, name, folder / SPOOL, progress, promised)
    (folder / SPOOL).unlink()


def import_images(
    files: Files, labelled: Labelled, name: str, folder: Path, progress: Progress
) -> None:
    _require_classes({item.label for item in labelled.items}, name)
    _write_decoded(files, labelled, name, folder, progress)
    (folder / SPOOL).unlink()  # only now is it no longer mapped, as Windows requires


def _write_decoded(
    files: Files, labelled: Labelled, name: str, folder: Path, progress: Progress
) -> None:
    decoded = decode(files, labelled.items, folder / SPOOL, progress)
    items, (_, height, width, channels) = decoded.items, decoded.images.shape
    classes = tuple(sorted({item.label for item in items}, key=natural_order))
    _require_classes(set(classes), name)
    numbers = {label: number for number, label in enumerate(classes)}
    labels = np.array([numbers[item.label] for item in items], np.int64)
    whole = Split(decoded.images, labels, names=np.array([str(item.path) for item in items]))
    rows, report = divide(whole, [item.split for item in items])
    outline = Outline(
        name=name, shape=(channels, height, width), classes=classes, flips=can_flip(classes),
        skipped=(*sorted(decoded.skipped), *labelled.skipped),
    )  # fmt: skip
    report = report.model_copy(update={"origin": labelled.origin, "sizes": decoded.sizes})
    write_data(folder, outline, report, {split: (whole, rows[split]) for split in SPLITS})


def _import_arrays(arrays: Arrays, name: str, folder: Path, as_given: bool) -> None:
    """With `as_given`, the images keep their order, and are split as a built-in set is."""
    outline, given = splits_of(arrays, name)
    splits = with_validation(given) if as_given else given
    whole = Split(
        np.concatenate([split.images for split in splits.values()]),
        np.concatenate([split.labels for split in splits.values()]),
    )
    places = [key for key in splits for _ in range(len(splits[key]))]
    rows, report = divide(whole, places, keep_order=as_given)
    report = report.model_copy(update={"made_splits": tuple(s for s in SPLITS if s not in given)})
    write_data(folder, outline, report, {split: (whole, rows[split]) for split in SPLITS})


def _require_classes(classes: set[str], name: str) -> None:
    if len(classes) < 2:
        found = f"only the class `{classes.pop()}`" if classes else "no classes"
        raise InputError(
            f"`{name}` has {found}, and a classifier needs two or more. Put each class's images "
            "in a folder of its name, or add a CSV of file names and labels. For a detector, add "
            "boxes in the Pascal VOC, COCO or YOLO format."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"`{name}` has more than the limit of {MAX_CLASSES:,} classes.")
