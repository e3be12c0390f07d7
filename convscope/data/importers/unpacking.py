"""Opens the files that hold other files: ZIP and tar archives, and Parquet with its images."""

import re
import shutil
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZipExtFile

from convscope.data.importers import listing
from convscope.data.importers.listing import UNREADABLE, Files, Limits, Opener
from convscope.data.importers.tables import parquet
from convscope.errors import InputError, first_line

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
MOST_PREVIEWS = 5  # images that may come with archives, as figures of a README do

Openers = dict[PurePosixPath, Opener]


@contextmanager
def unpacked(files: Files, zip_encoding: str = "") -> Iterator[Files]:
    """The files, with each archive as a folder of its name, and each Parquet file's images.

    Beside images that are unpacked already, these are taken for backups and stay closed.
    """
    images = files.images()
    has_images = len(images) > MOST_PREVIEWS
    if has_images and len({image.parent for image in images}) > 1:
        yield files
        return
    names = {path.name for path in files}
    # Beside images, one that cannot be opened is just another file that is not used.
    lenience = suppress(InputError) if has_images else nullcontext()
    with ExitStack() as stack:
        spool = _Spool(stack, files.limits)
        openers = dict(files)
        for path in [path for path in files if ARCHIVE.search(path.name)]:
            with lenience, _reporting(path):
                members = _archive_members(files[path], path, spool, zip_encoding)
                if sum(member.name in names for member in members) <= len(members) / 2:
                    folder = path.parent / ARCHIVE.sub("", path.name)
                    del openers[path]
                    openers |= {folder / member: opener for member, opener in members.items()}
        for path in [path for path in openers if path.suffix.lower() == parquet.SUFFIX]:
            with lenience, _reporting(path), openers[path]() as file:
                for name, content in parquet.embedded_images(file, path, files.limits):
                    openers[name] = spool.add(BytesIO(content), len(content), path)
        listing.require_few(len(openers), "The data set")
        yield replace(files, openers={path: openers[path] for path in sorted(openers, key=str)})


class _Spool:
    """Temporary files for what can only be read from start to end."""

    def __init__(self, stack: ExitStack, limits: Limits) -> None:
        self.stack = stack
        self.limits = limits
        self._used = 0
        self._file = self.new_file()
        self._lock = threading.Lock()  # images are decoded in several threads

    def new_file(self) -> IO[bytes]:
        return self.stack.enter_context(tempfile.TemporaryFile())

    def add(self, source: IO[bytes], size: int, origin: PurePosixPath) -> Opener:
        self._used += size
        listing.require_small(self._used, self.limits.unpacked_bytes, origin.name)
        start = self._file.seek(0, 2)
        shutil.copyfileobj(source, self._file)
        return partial(self._open, start, size)

    def _open(self, start: int, size: int) -> IO[bytes]:
        with self._lock:
            self._file.seek(start)
            return BytesIO(self._file.read(size))


def _archive_members(
    opener: Opener, path: PurePosixPath, spool: _Spool, zip_encoding: str
) -> Openers:
    file = spool.stack.enter_context(opener())
    if path.suffix.lower() != ".zip":
        return listing.tidied(_tar_members(file, path, spool))
    if isinstance(file, ZipExtFile):  # it would be inflated again at every seek
        copy = spool.new_file()
        shutil.copyfileobj(file, copy)
        file = copy
    members = listing.zip_members(file, path.name, encoding=zip_encoding, limits=spool.limits)
    return spool.stack.enter_context(members)


def _tar_members(
    file: IO[bytes], path: PurePosixPath, spool: _Spool
) -> Iterator[tuple[str, Opener]]:
    """Links and devices are passed over, and nothing is written under its own name."""
    if spool.limits.deflate_only:
        raise InputError(f"`{path}` is a tar archive, which is not opened here. Pack it as a ZIP.")
    with tarfile.open(fileobj=file) as archive:
        for count, member in enumerate(archive, 1):
            listing.require_few(count, path.name)
            listing.require_inside(member.name, path.name)
            content = archive.extractfile(member) if member.isfile() else None
            if content:
                yield member.name, spool.add(content, member.size, path)


@contextmanager
def _reporting(path: PurePosixPath) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*UNREADABLE, tarfile.TarError) as error:
        raise InputError(
            f"`{path}` cannot be unpacked: {first_line(error).rstrip('.')}. Fetch or pack it again."
        ) from None
