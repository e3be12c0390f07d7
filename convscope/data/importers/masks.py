"""Finds the images that only go with others: segmentation masks, thumbnails and the like."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from convscope.data.images import read_image
from convscope.data.importers.layout import CONTAINER, wrapper_depth
from convscope.data.importers.listing import MAX_FILE_BYTES, Files, read_whole
from convscope.errors import InputError

MASK = "mask"
KINDS = {
    MASK: (
        r"masks?|seg(s|maps?|mentations?)?(class|object|classaug)?|trimaps?|superpixels|gt|labels?"
        r"|ground[ _-]?truths?|annotations?|annos?"
    ),
    "thumbnail": r"thumb(nail)?s?",
    "overlay": r"overlays?",
    "depth map": r"depths?([ _-]?maps?)?",
}
WORDS = "|".join(KINDS.values())
FOLDER = re.compile(rf"(.*[\W_])?(?P<word>{WORDS})([\W_].*)?")
ROLE = re.compile(rf"{CONTAINER.pattern}|rgb|{WORDS}")
AFFIX = re.compile(rf"[ ._-](?P<word>{WORDS})([ _-]?\d{{1,2}})?$|^(?P<prefix>mask|seg|gt)[ ._-]")
SAMPLES = 5
THUMBNAIL = 64
SHADES = 6  # of 32, which cover nearly all of a mask
COVERED = 0.95


def find_masks(files: Files) -> dict[PurePosixPath, str]:
    """Finds the images that are named as one of `KINDS`, and gives each its kind.

    A name alone proves nothing, since `mask` and `no_mask` may be classes. They must also be paired
    with other images, or be made of a few flat shades when the others are not.
    """
    images = files.images()
    wrappers = wrapper_depth(images)
    photos = {path.with_suffix("") for path in images if path.suffix.lower() in (".jpg", ".jpeg")}
    suspects = defaultdict(list)
    others = []
    for path in images:
        if hint := _hint(path, wrappers):
            suspects[hint].append(path)
        elif path.suffix.lower() == ".png" and path.with_suffix("") in photos:
            suspects["", MASK].append(path)  # or else the same photo again
        else:
            others.append(path)
    if not suspects or not others:
        return {}
    places = set(map(_place, others))
    tells_by_look = not _are_flat(files, others)
    found: dict[PurePosixPath, str] = {}
    for (name, kind), paths in suspects.items():
        is_paired = name and sum(_place(path) in places for path in paths) > len(paths) / 2
        if is_paired or (kind == MASK and tells_by_look and _are_flat(files, paths)):
            found |= dict.fromkeys(paths, kind)
    return found


def _hint(path: PurePosixPath, wrappers: int) -> tuple[str, str] | None:
    """The part of a path that suggests a kind, and the kind. Wrapping folders say nothing."""
    if affix := AFFIX.search(path.stem.lower()):
        word = affix["word"] or affix["prefix"]
        return f"_{word}", _kind(word)
    return _folder_hint(path.parts[wrappers:-1])


@lru_cache(maxsize=4096)
def _folder_hint(folders: tuple[str, ...]) -> tuple[str, str] | None:
    matches = filter(None, (FOLDER.fullmatch(folder.lower()) for folder in reversed(folders)))
    return next(((match[0], _kind(match["word"])) for match in matches), None)


def _kind(word: str) -> str:
    return next(kind for kind, pattern in KINDS.items() if re.fullmatch(pattern, word))


def _place(path: PurePosixPath) -> tuple[str, ...]:
    """The same for `a/images/1.jpg` and `a/masks/1.png`, and for `1.jpg` and `1_mask.png`."""
    folders = (folder for folder in map(str.lower, path.parts[:-1]) if not ROLE.fullmatch(folder))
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
    counts = np.bincount(np.asarray(grey).ravel() // 8)
    return bool(np.sort(counts)[-SHADES:].sum() >= COVERED * counts.sum())
