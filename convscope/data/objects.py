"""A detection data set's objects, as rows of class, left, top, right, bottom and a flag."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

COLUMNS = 6
NO_CLASS = -1
FLAG = 5  # the column that holds one of the next three values
SCORED = 0
DIFFICULT = 1  # Pascal VOC's: one object, which counts neither for a detector nor against it
CROWD = 2  # COCO's `iscrowd`: a region with many objects


def stacked(per_image: Sequence[ArrayLike]) -> np.ndarray:
    """Each image's rows, padded to the same number: the form of `Split.objects`."""
    rows = [np.reshape(own, (-1, COLUMNS)) for own in per_image]
    objects = np.zeros((len(rows), max([1, *map(len, rows)]), COLUMNS), np.float32)
    objects[..., 0] = NO_CLASS
    for padded, own in zip(objects, rows, strict=True):
        padded[: len(own)] = own
    return objects


def present(objects: np.ndarray) -> np.ndarray:
    """The rows in use, of one image or of many."""
    return objects[objects[..., 0] != NO_CLASS]


def rarest_classes(objects: np.ndarray) -> np.ndarray:
    """A class to stratify each image by, so that rare classes reach every split."""
    classes = objects[..., 0].astype(np.int64)
    counts = np.bincount(classes[classes != NO_CLASS], minlength=1)
    # Ties go to the lower class, whatever the order of the rows.
    rarity = np.where(classes == NO_CLASS, np.inf, counts[classes] * len(counts) + classes)
    return classes[np.arange(len(classes)), rarity.argmin(1)]
