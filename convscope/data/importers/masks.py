"""Finds the segmentation masks among a source's images."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from convscope.data.images import read_image
from convscope.data.importers.layout import CONTAINER, wrapper_depth
from convscope.data.importers.listing import MAX_FILE_BYTES, Files, read_whole
from convscope.errors import InputError

WORDS = (
    r"masks?|seg(s|maps?|mentations?)?(class|object|classaug)?|trimaps?|superpixels|gt|labels?"
    r"|ground[ _-]?truths?|annotations?|annos?"
)
FOLDER = re.compile(rf"(.*[\W_])?({WORDS})([\W_].*)?")
ROLE = re.compile(rf"{CONTAINER.pattern}|{WORDS}")
AFFIX = re.compile(rf"[ ._-]({WORDS})([ _-]?\d{{1,2}})?$|^(mask|seg|gt)[ ._-]")
SAMPLES = 5
THUMBNAIL = 64
SHADES = 6  # of 32, which cover nearly all of a mask
COVERED = 0.95

Paths = list[PurePosixPath]


def find_masks(files: Files) -> Paths:
    """Finds the images that are named as masks, and are paired with others or look like masks.

    A name alone proves nothing, since `mask` and `no_mask` may be classes.
    """
    images = files.images()
    wrappers = wrapper_depth(images)
    suspects: dict[str, Paths] = defaultdict(list)
    others = []
    for path in images:
        if hint := _hint(path, wrappers):
            suspects[hint].append(path)
        else:
            others.append(path)
    if not suspects or not others:
        return []
    places = set(map(_place, others))
    tells_by_look = not _are_flat(files, others)
    masks = []
    for paths in suspects.values():
        paired = sum(_place(path) in places for path in paths) > len(paths) / 2
        if paired or (tells_by_look and _are_flat(files, paths)):
            masks += paths
    return masks


def _hint(path: PurePosixPath, wrappers: int) -> str:
    """The word in a path that suggests a mask. Folders that hold all the images say nothing."""
    if affix := AFFIX.search(path.stem.lower()):
        return affix[0].rstrip("0123456789 _-")
    return next(filter(FOLDER.fullmatch, reversed(_folders(path)[wrappers:])), "")


def _folders(path: PurePosixPath) -> list[str]:
    return [folder.lower() for folder in path.parts[:-1]]


def _place(path: PurePosixPath) -> tuple[str, ...]:
    """The same for `a/images/1.jpg` and `a/masks/1.png`, and for `1.jpg` and `1_mask.png`."""
    folders = (f for f in _folders(path) if not ROLE.fullmatch(f))
    return (*folders, AFFIX.sub("", path.stem.lower()))


def _are_flat(files: Files, paths: Sequence[PurePosixPath]) -> bool:
    sample = paths[:: len(paths) // SAMPLES + 1]
    return sum(_is_flat(files, path) for path in sample) > len(sample) / 2


def _is_flat(files: Files, path: PurePosixPath) -> bool:
    try:
        content = read_whole(files, path, MAX_FILE_BYTES)
        image = read_image(content, min_side=4 * THUMBNAIL, max_pixels=files.limits.pixels)
    except InputError:
        return False
    grey = image.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.NEAREST).convert("L")
    counts = np.bincount(np.ravel(grey) // 8)
    return bool(np.sort(counts)[-SHADES:].sum() >= COVERED * counts.sum())
