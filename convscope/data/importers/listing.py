"""The files of a folder, an archive or an upload, under plain relative paths."""

import lzma
import os
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from convscope.errors import InputError, first_line
from convscope.units import bytes_text

Opener = Callable[[], IO[bytes]]
Files = dict[PurePosixPath, Opener]

MAX_FILES, MAX_UNPACKED_BYTES, MAX_FILE_BYTES = 500_000, 50 * 10**9, 4 * 10**9
CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin")
WORKSPACE_MARK = "workspace.sqlite"
UNREADABLE = (BadZipFile, OSError, ValueError, EOFError, RuntimeError, zlib.error, lzma.LZMAError)


def is_clutter(name: str) -> bool:
    """What operating systems leave among people's files."""
    return name.startswith((".", "~$")) or name.lower() in CLUTTER


def walk(folder: Path) -> Iterator[Path]:
    visited, count = set(), 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A link back up would never end, and a workspace's files are not the user's images.
        if (real := Path(parent).resolve()) in visited or WORKSPACE_MARK in names:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        count += len(names)
        _require_few(count, folder.name)
        paths = (Path(parent, name) for name in sorted(names) if not is_clutter(name))
        yield from filter(Path.is_file, paths)


@contextmanager
def files_at(path: Path) -> Iterator[Files]:
    """The files in a folder or a ZIP, or else the one file."""
    if path.suffix.lower() == ".zip" and path.is_file():
        with _archive(path, path.name) as files:
            yield files
    else:
        root, paths = (path, walk(path)) if path.is_dir() else (path.parent, [path])
        yield _tidied((str(p.relative_to(root)), partial(open_file, p)) for p in paths)


@contextmanager
def files_among(uploads: Mapping[str, bytes]) -> Iterator[Files]:
    """Uploaded files by their relative paths. Each ZIP stands for a folder of its name."""
    archives = [name for name in uploads if name.lower().endswith(".zip")]
    files = _tidied((n, partial(BytesIO, uploads[n])) for n in uploads if n not in archives)
    with ExitStack() as stack:
        for name in archives:
            inside = stack.enter_context(_archive(BytesIO(uploads[name]), name))
            folder = PurePosixPath(name[: -len(".zip")] if len(archives) > 1 else "")
            files |= {folder / path: opener for path, opener in inside.items()}
        yield files


def open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def read_whole(files: Files, path: PurePosixPath, limit: int) -> bytes:
    content = bytearray()
    try:
        with files[path]() as file:
            while len(content) <= limit and (chunk := file.read(2**22)):
                content += chunk
    except UNREADABLE as error:
        raise InputError(f"`{path}` cannot be read: {first_line(error)}.") from None
    if len(content) > limit:
        raise InputError(f"`{path}` is past the limit of {bytes_text(limit)}.")
    return bytes(content)


def plain_path(name: str) -> PurePosixPath:
    """Windows writes backslashes, and macOS writes an accent apart from its letter."""
    text = name.encode(errors="replace").decode()  # a disk may hold names that are not text
    return PurePosixPath(unicodedata.normalize("NFC", text.replace("\\", "/")))


@contextmanager
def _archive(file: Path | IO[bytes], name: str) -> Iterator[Files]:
    try:
        # macOS and Linux write UTF-8 names without saying so.
        archive = ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise InputError(
            f"The file names in `{name}` are in a regional encoding, not UTF-8. "
            "Unpack it, and import the folder."
        ) from None
    except UNREADABLE:
        raise InputError(f"`{name}` is not a ZIP file, or is cut short. Pack it again.") from None
    with archive:
        members = [m for m in archive.infolist() if not m.filename.endswith(("/", "\\"))]
        _require_few(len(members), name)
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"`{name}` unpacks to more than the limit of {bytes_text(MAX_UNPACKED_BYTES)}. "
                "Unpack it, and import the folder."
            )
        for member in members:
            path = plain_path(member.filename)
            if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", str(path)):
                problem = "points outside the archive. Pack the folder again"
            elif member.flag_bits & 1:
                problem = "needs a password. Pack the folder without one"
            elif member.file_size > MAX_FILE_BYTES:
                problem = f"is past the limit of {bytes_text(MAX_FILE_BYTES)} for one file"
            else:
                continue
            raise InputError(f"`{member.filename}` in `{name}` {problem}.")
        yield _tidied((member.filename, partial(archive.open, member)) for member in members)


def _tidied(named: Iterable[tuple[str, Opener]]) -> Files:
    files = {plain_path(name): opener for name, opener in named}
    return {p: files[p] for p in sorted(files, key=str) if not any(map(is_clutter, p.parts))}


def _require_few(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(f"`{name}` has more than the limit of {MAX_FILES:,} files. Use a part.")
