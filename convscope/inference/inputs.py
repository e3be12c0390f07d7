"""The images to predict: files, folders and ZIPs, listed without being read."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from PIL import Image

from convscope.data.images import MAX_PIXELS, SUFFIXES, as_shown, read_framed
from convscope.data.importers.decoding import MAX_IMAGE_BYTES
from convscope.data.importers.listing import (
    USUAL_LIMITS,
    WORKSPACE_MARK,
    Files,
    Limits,
    files_among,
    files_at,
    is_clutter,
    read_whole,
)
from convscope.errors import InputError

ImageInput = str | os.PathLike[str] | bytes | Image.Image
# A large JPEG decodes much faster at this size. Explain reads uploads alike, so the two agree.
SHORT_SIDE = 600
BYTES_A_PIXEL = 32  # the most that decoding takes, which is for a deep or transparent image
ENDINGS = tuple(f".{suffix}" for suffix in SUFFIXES)


class Member(NamedTuple):
    """A file in an archive or an upload."""

    files: Files
    path: PurePosixPath


class ImageFile(NamedTuple):
    name: str
    source: str | bytes | Image.Image | Member

    def read(
        self,
        min_side: int = 0,
        value_range: tuple[float, float] | None = None,
        memory: float = math.inf,
    ) -> tuple[Image.Image, tuple[int, int]]:
        """The upright image, which may be shrunk, and its full width and height.

        One that would take more than `memory` bytes is refused.
        """
        source = self.source
        if isinstance(source, Image.Image):
            image = as_shown(source, value_range)
            return image, image.size
        if isinstance(source, Member):
            source = read_whole(*source, round(min(memory / 8, MAX_IMAGE_BYTES)))
        image, frame = read_framed(
            source,
            f"`{self.name}`",
            max(min_side, SHORT_SIDE),
            max_pixels=round(min(memory / BYTES_A_PIXEL, MAX_PIXELS)),
            value_range=value_range,
        )
        return image, frame.upright


@contextmanager
def listed(inputs: Iterable[ImageInput], takes_paths: bool = True) -> Iterator[list[ImageFile]]:
    """Each image in the order given. A folder or a ZIP stands for the images in it."""
    images = []
    with ExitStack() as archives:
        for number, given in enumerate(inputs, 1):
            if isinstance(given, bytes | Image.Image):
                images.append(ImageFile(f"image {number}", given))
            elif not takes_paths:
                raise InputError("A shared server opens none of its own files. Upload yours.")
            elif isinstance(given, str | os.PathLike):
                images += _at_path(os.fspath(given), archives)
            else:
                raise InputError(
                    f"Image {number} is of the type `{type(given).__name__}`. Give a path, the "
                    "bytes of a file or a Pillow image."
                )
        yield _require_some(images)


@contextmanager
def uploaded(
    uploads: Mapping[str, bytes], limits: Limits = USUAL_LIMITS
) -> Iterator[list[ImageFile]]:
    """The images among uploaded files, and in the ZIPs among them.

    Without a visitor's `limits`, a ZIP may be of any size.
    """
    with files_among(uploads, limits != USUAL_LIMITS, limits=limits) as files:
        yield _require_some(_members(files))


def _at_path(text: str, archives: ExitStack) -> list[ImageFile]:
    # Unlike pathlib's, these raise nothing for an unknown user or an overlong name.
    path = os.path.expanduser(text)  # noqa: PTH111
    if os.path.isdir(path):  # noqa: PTH112
        return [ImageFile(_as_text(file), file) for file in _images_in(path)]
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"There is no file or folder `{text}`.")
    if path.lower().endswith(".zip"):
        return _members(
            archives.enter_context(files_at(Path(path), limited=False)), f"{_as_text(path)}/"
        )
    return [ImageFile(_as_text(path), path)]


def _images_in(folder: str) -> Iterator[str]:
    """Paths are plain strings here, since pathlib takes as long as decoding a small image."""
    visited = set()
    refused: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=refused.append, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited or WORKSPACE_MARK in names:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        images = (name for name in names if name.lower().endswith(ENDINGS) and not is_clutter(name))
        yield from map(partial(os.path.join, parent), sorted(images))
    yield from (error.filename for error in refused)  # reading them gives the reason


def _members(files: Files, prefix: str = "") -> list[ImageFile]:
    return [ImageFile(f"{prefix}{path}", Member(files, path)) for path in files.images()]


def _as_text(path: str) -> str:
    """A disk may hold names that are not text."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _require_some(images: list[ImageFile]) -> list[ImageFile]:
    if not images:
        raise InputError(
            f"There are no images there. Give files that end in {', '.join(SUFFIXES)}, or a "
            "folder or a ZIP of them."
        )
    return images
