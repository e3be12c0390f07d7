"""Decodes many image files to one size, into a file, so that memory does not limit their number."""

import os
import statistics
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from convscope.data.images import (
    Frame,
    TooLargeError,
    deep_values,
    is_deep,
    opened_image,
    pixels_of,
    read_framed,
)
from convscope.data.importers.depth import common_range, extremes
from convscope.data.importers.layout import Item
from convscope.data.importers.listing import UNREADABLE, Files, read_whole
from convscope.data.importers.target import Target
from convscope.data.letterbox import letterbox_place, letterboxed
from convscope.errors import InputError, first_line
from convscope.progress import Progress

MAX_SIDE = 224
# Images with boxes are stored larger, since objects are small, for as long as they fit the budget.
LETTERBOX_SIDES = range(640, 127, -32)
LETTERBOX_BYTES = 4 * 10**9
MAX_IMAGE_BYTES = 10**9
MOST_THREADS = 4  # each may hold a photo in full
A_TASK = 8
GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16B", "I;16L", "F")

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Decoded:
    items: list[Item]  # those that could be read
    images: np.ndarray  # mapped from the file
    frames: list[Frame]
    regions: np.ndarray  # left, top, right and bottom of each original in `images`
    skipped: list[str]
    value_range: tuple[float, float] | None

    @property
    def shape(self) -> tuple[int, int, int]:
        _, height, width, channels = self.images.shape
        return channels, height, width

    @property
    def sizes(self) -> tuple[tuple[int, int, int], ...]:
        """Width, height and number of the originals."""
        counts = Counter(frame.upright for frame in self.frames)
        return tuple((*size, count) for size, count in counts.most_common())


@dataclass(frozen=True)
class Letterboxing:
    """How to store images with boxes, which keep their proportions."""

    objection: Callable[[Item, Frame], str]  # why an image cannot be used, if it cannot
    shape: tuple[int, int, int] | None = None  # by default, one that suits the images


class _Header(NamedTuple):
    size: tuple[int, int]
    mode: str
    is_deep: bool


class _Picture(NamedTuple):
    pixels: np.ndarray
    frame: Frame
    region: tuple[int, int, int, int]


def decode(
    files: Files, items: Sequence[Item], target: Target, letterbox: Letterboxing | None = None
) -> Decoded:
    skipped: list[str] = []
    headers = dict(_headers(files, items, skipped, upright=bool(letterbox)))
    if not headers:
        raise InputError(f"None of the images can be read. {' '.join(skipped[:1])}")
    sizes = [header.size for header in headers.values()]
    channels = 1 if all(header.mode in GREY_MODES for header in headers.values()) else 3
    if letterbox:
        shape = letterbox.shape or letterbox_shape(sizes, channels)
    else:
        shape = common_shape(sizes, channels)
    deep = [item for item, header in headers.items() if header.is_deep]
    value_range = target.value_range if deep else None
    if deep and not value_range:
        # No share is reported, but the caller gets its turns to cancel.
        measured = _in_threads(partial(_extremes, files), deep, lambda _: target.progress(0))
        value_range = common_range(filter(None, (found for _, found in measured)))
    kept = []
    frames = []
    regions = []
    read = partial(_picture, files, shape, letterbox, value_range)
    with (
        target.spool.open("wb") as file,
        closing(_in_threads(read, list(headers), target.progress)) as outcomes,
    ):
        for item, outcome in outcomes:
            if isinstance(outcome, str):
                skipped.append(outcome)
            else:
                kept.append(item)
                frames.append(outcome.frame)
                regions.append(outcome.region)
                file.write(outcome.pixels.data)
    if not kept:
        raise InputError(f"None of the images can be read. {skipped[0]}")
    images = np.memmap(target.spool, np.uint8, "r", shape=(len(kept), *shape[1:], shape[0]))
    return Decoded(kept, np.asarray(images), frames, np.array(regions), skipped, value_range)


def _in_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], progress: Progress
) -> Generator[tuple[Item, Outcome], None, None]:
    tasks = [items[start : start + A_TASK] for start in range(0, len(items), A_TASK)]
    pool = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))
    try:
        results = pool.map(lambda task: [(item, work(item)) for item in task], tasks)
        for done, outcomes in enumerate(results, 1):
            yield from outcomes
            progress(done / len(tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def letterbox_shape(sizes: Sequence[tuple[int, int]], channels: int) -> tuple[int, int, int]:
    """Picks a shape that suits three images in four, so a mixed lot gets a square."""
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
) -> Iterator[tuple[Item, _Header]]:
    """Reads only each file's start, so that an image past the limit is refused before any work."""
    for item in items:
        try:
            with files[item.path]() as file, opened_image(file, f"`{item.path}`") as image:
                # Looking for a PNG's EXIF would decode it.
                turns = upright and (image.format != "PNG" or "exif" in image.info)
                deep = is_deep(image)
                size = Frame.of(image).upright if turns else image.size
                yield item, _Header(size, image.mode, deep)
        except TooLargeError:
            raise
        except InputError as error:
            skipped.append(str(error))
        except UNREADABLE as error:
            skipped.append(f"`{item.path}` cannot be read: {first_line(error)}.")


def common_shape(sizes: Sequence[tuple[int, int]], channels: int) -> tuple[int, int, int]:
    """Small images of one size keep it. Others become squares, of the usual area if it is small."""
    if len(set(sizes)) == 1 and max(sizes[0]) <= MAX_SIDE:
        return channels, sizes[0][1], sizes[0][0]
    side = min(MAX_SIDE, round(statistics.median(width * height for width, height in sizes) ** 0.5))
    return channels, side, side


def _extremes(files: Files, item: Item) -> list[float] | None:
    with suppress(*UNREADABLE), files[item.path]() as file, opened_image(file, "") as image:
        if image.width * image.height <= files.limits.pixels:
            return extremes(deep_values(image))
    return None


def _picture(
    files: Files,
    shape: tuple[int, int, int],
    letterbox: Letterboxing | None,
    value_range: tuple[float, float] | None,
    item: Item,
) -> _Picture | str:
    """An image's pixels, or why there are none."""
    try:
        content = read_whole(files, item.path, MAX_IMAGE_BYTES)
        image, frame = read_framed(
            content,
            f"`{item.path}`",
            max(shape[1:]),
            max_pixels=files.limits.pixels,
            value_range=value_range,
        )
    except InputError as error:
        return str(error)
    objection = letterbox.objection(item, frame) if letterbox else ""
    if objection:
        return objection
    size = image.size if letterbox else (shape[2], shape[1])
    left, top, across, down = letterbox_place(*size, shape)
    pixels = (letterboxed if letterbox else pixels_of)(image, shape)
    return _Picture(pixels, frame, (left, top, left + across, top + down))
