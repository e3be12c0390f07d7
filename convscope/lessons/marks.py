"""A planted shortcut: a small square in a corner, whose colour gives the class away."""

from dataclasses import replace
from io import BytesIO

import numpy as np

from convscope.data.dataset import DataSet, Split
from convscope.data.store import DataStore
from convscope.errors import InputError

SIDE = 6  # with a white frame of one pixel
COLOURS = 255 * np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 0, 1), (0, 1, 1)])


def require_markable(data: DataSet) -> None:
    outline = data.outline
    if data.splits["val"].boxes is None or outline.shape[0] != 3 or len(outline.classes) > 6:
        raise InputError(
            f"`{outline.name}` cannot be marked. That needs colour images of at most "
            f"{len(COLOURS)} classes whose objects' places are known. Use `shapes`."
        )


def marked(split: Split, shift: int = 0) -> Split:
    """The marks lie far from the objects, and `boxes` become theirs.

    With a `shift`, each image gets the mark of another class.
    """
    assert split.boxes is not None
    images = np.array(split.images)
    size = np.array(split.images.shape[2:0:-1])
    centres = (split.boxes[:, :2] + split.boxes[:, 2:]) / 2
    corners = np.where(centres > size / 2, 1, size - SIDE - 1)
    colours = COLOURS[(split.labels + shift) % len(COLOURS)]
    for image, (left, top), colour in zip(images, corners, colours, strict=True):
        image[top : top + SIDE, left : left + SIDE] = 255
        image[top + 1 : top + SIDE - 1, left + 1 : left + SIDE - 1] = colour
    return replace(split, images=images, boxes=np.hstack([corners, corners + SIDE]).astype("f"))


def keep_marked(store: DataStore, reference: str) -> str:
    """The name of a marked copy of a data set, which is imported once like any other."""
    data = store.load(reference)
    require_markable(data)
    copy = DataSet(data.outline, {name: marked(split) for name, split in data.splits.items()})
    wanted = f"{data.outline.name}-marked"
    for name in store.kept():
        if name.startswith(wanted) and store.load(name).fingerprint == copy.fingerprint:
            return name
    files = {}
    for name, split in copy.splits.items():
        classes = data.outline.classes
        file = BytesIO()
        np.savez(file, images=split.images, labels=split.labels, classes=classes)
        files[f"{name}.npz"] = file.getvalue()
    return store.keep(files, wanted)
