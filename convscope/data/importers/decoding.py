"""Decodes many image files to one size, into a file, so that memory does not limit their number."""

import os
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from convscope.data.images import Frame, TooLargeError, opened_image, pixels_of, read_framed
from convscope.data.importers.layout import Item
from convscope.data.importers.listing import UNREADABLE, Files, read_whole
from convscope.data.letterbox import letterbox_place, letterboxed
from convscope.errors import InputError, first_line
from convscope.progress import Progress

MAX_SIDE = 224
# Images with boxes are stored larger, since objects are small, for as long as they fit the budget.
LETTERBOX_SIDES, LETTERBOX_BYTES = range(640, 127, -32), 4 * 10**9
MAX_IMAGE_BYTES = 10**9
MOST_THREADS, A_TASK = 4, 8  # each thread may hold a photo in full
GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "I;16L", "F")


@dataclass(frozen=True)
class Decoded:
    items: list[Item]  # those that could be read
    images: np.ndarray  # mapped from the file
    frames: list[Frame]
    regions: np.ndarray  # left, top, right and bottom of each original in `images`
    skipped: list[str]

    @property
    def sizes(self) -> tuple[tuple[int, int, int], ...]:
        """Width, height and number of the originals."""
        counts = Counter(frame.upright for frame in self.frames)
        return tuple((*size, count) for size, count in counts.most_common())


@dataclass(frozen=True)
class Letterboxing:
    """For images with boxes, which keep their proportions."""

    objection: Callable[[Item, Frame], str]  # why an image cannot be used, if it cannot
    shape: tuple[int, int, int] | None = None  # by default, one that suits the images


class _Picture(NamedTuple):
    pixels: np.ndarray
    frame: Frame
    region: tuple[int, int, int, int]


def decode(
    files: Files, items: Sequence[Item], spool: Path, progress: Progress,
    letterbox: Letterboxing | None = None,
) -> Decoded:  # fmt: skip
    skipped: list[str] = []
    headers = dict(_headers(files, items, skipped, upright=bool(letterbox)))
    if not headers:
        raise InputError(f"None of the images can be read. {' '.join(skipped[:1])}")
    sizes, modes = zip(*headers.values(), strict=True)
    channels = 1 if set(modes) <= set(GREY_MODES) else 3
    if letterbox:
        shape = letterbox.shape or letterbox_shape(sizes, channels)
    else:
        shape = _common_shape(sizes, channels)
    waiting, kept, frames, regions = list(headers), [], [], []
    tasks = [waiting[start : start + A_TASK] for start in range(0, len(waiting), A_TASK)]
    pool = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        with spool.open("wb") as file:
            results = pool.map(partial(_decode_some, files, shape, letterbox), tasks)
            for done, (task, outcomes) in enumerate(zip(tasks, results, strict=True), 1):
                for item, outcome in zip(task, outcomes, strict=True):
                    if isinstance(outcome, str):
                        skipped.append(outcome)
                    else:
                        kept.append(item)
                        frames.append(outcome.frame)
                        regions.append(outcome.region)
                        file.write(outcome.pixels.data)
                progress(done / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
    if not kept:
        raise InputError(f"None of the images can be read. {skipped[0]}")
    images = np.memmap(spool, np.uint8, "r", shape=(len(kept), *shape[1:], shape[0]))
    return Decoded(kept, np.asarray(images), frames, np.array(regions), skipped)


def letterbox_shape(sizes: Sequence[tuple[int, int]], channels: int) -> tuple[int, int, int]:
    """Roomy enough for the proportions of three images in four, so a mixed lot gets a square."""
    longer = np.max(sizes, axis=1)
    shares = np.quantile(sizes / longer[:, None], 0.75, axis=0, method="higher")
    shares /= shares.max()
    room = (LETTERBOX_BYTES / (len(sizes) * channels * shares.prod())) ** 0.5
    most = next((side for side in LETTERBOX_SIDES if side <= room), LETTERBOX_SIDES[-1])
    side = min(most, np.quantile(longer, 0.75, method="higher"))
    width, height = (max(1, round(side * share)) for share in shares)
    return channels, height, width


def _headers(
    files: Files, items: Sequence[Item], skipped: list[str], upright: bool
) -> Iterator[tuple[Item, tuple[tuple[int, int], str]]]:
    """Reads only each file's start, so that an image past the limit is refused before any work."""
    for item in items:
        try:
            with files[item.path]() as file, opened_image(file, f"`{item.path}`") as image:
                # Looking for a PNG's EXIF would decode it.
                turns = upright and (image.format != "PNG" or "exif" in image.info)
                yield item, (Frame.of(image).upright if turns else image.size, image.mode)
        except TooLargeError:
            raise
        except InputError as error:
            skipped.append(str(error))
        except UNREADABLE as error:
            skipped.append(f"`{item.path}` cannot be read: {first_line(error)}.")


def _common_shape(sizes: Sequence[tuple[int, int]], channels: int) -> tuple[int, int, int]:
    """Small images of one size keep it. Others become squares, of the usual area if it is small."""
    if len(set(sizes)) == 1 and max(sizes[0]) <= MAX_SIDE:
        return channels, sizes[0][1], sizes[0][0]
    side = min(MAX_SIDE, round(statistics.median(width * height for width, height in sizes) ** 0.5))
    return channels, side, side


def _decode_some(
    files: Files, shape: tuple[int, int, int], letterbox: Letterboxing | None, items: Sequence[Item]
) -> list[_Picture | str]:
    """Each image's pixels, or why there are none."""
    outcomes: list[_Picture | str] = []
    for item in items:
        try:
            content = read_whole(files, item.path, MAX_IMAGE_BYTES)
            image, frame = read_framed(content, f"`{item.path}`", max(shape[1:]))
            if letterbox and (objection := letterbox.objection(item, frame)):
                raise InputError(objection)
            size = image.size if letterbox else (shape[2], shape[1])
            left, top, across, down = letterbox_place(*size, shape)
            pixels = (letterboxed if letterbox else pixels_of)(image, shape)
            outcomes.append(_Picture(pixels, frame, (left, top, left + across, top + down)))
        except InputError as error:
            outcomes.append(str(error))
    return outcomes
