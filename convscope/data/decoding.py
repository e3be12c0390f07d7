"""Decodes many image files to one size, into a file, so that memory does not limit their number."""

import os
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from convscope.data.images import TooLargeError, opened_image, pixels_of, read_image
from convscope.data.layout import Item
from convscope.data.listing import UNREADABLE, Files, read_whole
from convscope.errors import InputError, first_line

Progress = Callable[[float], object]

MAX_SIDE = 224
MAX_IMAGE_BYTES = 10**9
MOST_THREADS, A_TASK = 4, 8  # each thread may hold a photo in full
GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "I;16L", "F")


@dataclass(frozen=True)
class Decoded:
    items: list[Item]  # those that could be read
    images: np.ndarray  # mapped from the file
    sizes: Counter[tuple[int, int]]
    skipped: list[str]


def decode(files: Files, items: Sequence[Item], spool: Path, progress: Progress) -> Decoded:
    skipped: list[str] = []
    headers = dict(_headers(files, items, skipped))
    if not headers:
        raise InputError(f"None of the images can be read. {' '.join(skipped[:1])}")
    shape = _common_shape(list(headers.values()))
    waiting, kept = list(headers), []
    tasks = [waiting[start : start + A_TASK] for start in range(0, len(waiting), A_TASK)]
    pool = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        with spool.open("wb") as file:
            results = pool.map(partial(_decode_some, files, shape), tasks)
            for done, (task, outcomes) in enumerate(zip(tasks, results, strict=True), 1):
                for item, outcome in zip(task, outcomes, strict=True):
                    if isinstance(outcome, str):
                        skipped.append(outcome)
                    else:
                        kept.append(item)
                        file.write(outcome.data)
                progress(done / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)
    if not kept:
        raise InputError(f"None of the images can be read. {skipped[0]}")
    images = np.memmap(spool, np.uint8, "r", shape=(len(kept), *shape[1:], shape[0]))
    return Decoded(kept, np.asarray(images), Counter(headers[i][0] for i in kept), skipped)


def _headers(
    files: Files, items: Sequence[Item], skipped: list[str]
) -> Iterator[tuple[Item, tuple[tuple[int, int], str]]]:
    """Reads only each file's start, so that an image past the limit is refused before any work."""
    for item in items:
        try:
            with files[item.path]() as file, opened_image(file, f"`{item.path}`") as image:
                yield item, (image.size, image.mode)
        except TooLargeError:
            raise
        except InputError as error:
            skipped.append(str(error))
        except UNREADABLE as error:
            skipped.append(f"`{item.path}` cannot be read: {first_line(error)}.")


def _common_shape(headers: list[tuple[tuple[int, int], str]]) -> tuple[int, int, int]:
    """Small images of one size keep it. Others become squares, of the usual area if it is small."""
    sizes, modes = zip(*headers, strict=True)
    channels = 1 if set(modes) <= set(GREY_MODES) else 3
    if len(set(sizes)) == 1 and max(sizes[0]) <= MAX_SIDE:
        return channels, sizes[0][1], sizes[0][0]
    side = min(MAX_SIDE, round(statistics.median(width * height for width, height in sizes) ** 0.5))
    return channels, side, side


def _decode_some(
    files: Files, shape: tuple[int, int, int], items: Sequence[Item]
) -> list[np.ndarray | str]:
    """Each image's pixels, or why there are none."""
    outcomes: list[np.ndarray | str] = []
    for item in items:
        try:
            content = read_whole(files, item.path, MAX_IMAGE_BYTES)
            outcomes.append(pixels_of(read_image(content, f"`{item.path}`", max(shape[1:])), shape))
        except InputError as error:
            outcomes.append(str(error))
    return outcomes
