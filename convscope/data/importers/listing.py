"""The files of a folder, an archive or an upload, under plain relative paths."""

import lzma
import os
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import webencodings

from convscope.data.images import MAX_PIXELS, SUFFIXES
from convscope.errors import InputError, first_line
from convscope.units import bytes_text

Opener = Callable[[], IO[bytes]]

MAX_FILES = 500_000
MAX_UNPACKED_BYTES = 50 * 10**9
MAX_FILE_BYTES = 4 * 10**9
HEAD_BYTES = 4096
CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin")
WORKSPACE_MARK = "workspace.sqlite"
UNREADABLE = (BadZipFile, OSError, ValueError, EOFError, RuntimeError, zlib.error, lzma.LZMAError)
NOT_DECODED = "\N{REPLACEMENT CHARACTER}"
ENCRYPTED_FLAG = 0x1
UTF8_FLAG = 0x800
MADE_ON_WINDOWS = 0


@dataclass(frozen=True)
class Limits:
    """What one import may use, where that is less than usual."""

    pixels: int = MAX_PIXELS  # of one image, as it is decoded
    text_bytes: int = MAX_FILE_BYTES  # of one file of labels
    unpacked_bytes: int = MAX_UNPACKED_BYTES  # of one archive, or one file of arrays
    deflate_only: bool = False  # other methods, and tar, can unpack a few bytes to gigabytes


USUAL_LIMITS = Limits()


@dataclass(frozen=True)
class Files(Mapping[PurePosixPath, Opener]):
    """A source's files by relative path, and how they are to be read."""

    openers: Mapping[PurePosixPath, Opener]
    encoding: str = ""
    limits: Limits = USUAL_LIMITS

    def __getitem__(self, path: PurePosixPath) -> Opener:
        return self.openers[path]

    def __iter__(self) -> Iterator[PurePosixPath]:
        return iter(self.openers)

    def __len__(self) -> int:
        return len(self.openers)

    def images(self) -> list[PurePosixPath]:
        return [path for path in self if is_image(path)]

    def with_suffix(self, *suffixes: str) -> list[PurePosixPath]:
        return [path for path in self if path.suffix.lower() in suffixes]

    def without(self, paths: Iterable[PurePosixPath]) -> "Files":
        dropped = set(paths)
        return replace(self, openers={path: self[path] for path in self if path not in dropped})

    def text(self, path: PurePosixPath, limit: int, encoding: str = "") -> str:
        """Reads a text file. Bytes that are not in the encoding become `NOT_DECODED`."""
        content = read_whole(self, path, min(limit, self.limits.text_bytes))
        return self._decode(content, encoding)

    def head(self, path: PurePosixPath) -> str:
        """Reads enough of a text file to tell its kind."""
        try:
            with self[path]() as file:
                return self._decode(file.read(HEAD_BYTES)).lstrip()
        except UNREADABLE:
            return ""

    def _decode(self, content: bytes, encoding: str = "") -> str:
        return webencodings.decode(content, encoding or self.encoding or "utf-8")[0]


def is_image(path: PurePosixPath) -> bool:
    return path.suffix[1:].lower() in SUFFIXES


def is_clutter(name: str) -> bool:
    """What operating systems leave among people's files."""
    return name.startswith((".", "~$")) or name.lower() in CLUTTER


def walk(folder: Path, limited: bool = True) -> Iterator[Path]:
    visited = set()
    count = 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A link back up would never end, and a workspace's files are not the user's images.
        real = Path(parent).resolve()
        if real in visited or WORKSPACE_MARK in names:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        count += len(names)
        if limited:
            require_few(count, folder.name)
        paths = (Path(parent, name) for name in sorted(names) if not is_clutter(name))
        yield from filter(Path.is_file, paths)


@contextmanager
def files_at(path: Path, limited: bool = True, zip_encoding: str = "") -> Iterator[Files]:
    """Lists a folder or a ZIP, or else the one file. Unless `limited`, they may be any size."""
    if path.suffix.lower() == ".zip" and path.is_file():
        with zip_members(path, path.name, limited, zip_encoding) as members:
            yield Files(members)
    else:
        root = path if path.is_dir() else path.parent
        paths = walk(path, limited) if path.is_dir() else [path]
        yield Files(tidied((str(p.relative_to(root)), partial(open_file, p)) for p in paths))


@contextmanager
def files_among(
    uploads: Mapping[str, bytes],
    limited: bool = True,
    zip_encoding: str = "",
    limits: Limits = USUAL_LIMITS,
) -> Iterator[Files]:
    """Lists uploaded files. Each of several ZIPs stands for a folder of its name."""
    archives = [name for name in uploads if name.lower().endswith(".zip")]
    openers = tidied((n, partial(BytesIO, uploads[n])) for n in uploads if n not in archives)
    with ExitStack() as stack:
        for name in archives:
            opened = zip_members(BytesIO(uploads[name]), name, limited, zip_encoding, limits)
            folder = PurePosixPath(name[: -len(".zip")] if len(archives) > 1 else "")
            openers |= {folder / path: own for path, own in stack.enter_context(opened).items()}
        yield Files(openers, limits=limits)


def open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def read_whole(files: Files, path: PurePosixPath, limit: int) -> bytes:
    content = bytearray()
    try:
        with files[path]() as file:
            for chunk in iter(partial(file.read, 2**22), b""):
                content += chunk
                if len(content) > limit:
                    break
    except UNREADABLE as error:
        raise InputError(f"`{path}` cannot be read: {first_line(error)}.") from None
    if len(content) > limit:
        raise InputError(f"`{path}` is past the limit of {bytes_text(limit)}.")
    return bytes(content)


def plain_path(name: str) -> PurePosixPath:
    """Normalises a name. Windows writes backslashes, and macOS an accent apart from its letter."""
    # Bytes that are not text are written as in a web address, so that names stay different.
    text = re.sub("[\ud800-\udfff]", lambda stray: f"%{ord(stray[0]) & 0xFF:02X}", name)
    return PurePosixPath(unicodedata.normalize("NFC", text.replace("\\", "/")))


@contextmanager
def zip_members(
    file: Path | IO[bytes],
    name: str,
    limited: bool = True,
    encoding: str = "",
    limits: Limits = USUAL_LIMITS,
) -> Iterator[dict[PurePosixPath, Opener]]:
    try:
        archive = ZipFile(file)
    except UNREADABLE:
        raise InputError(f"`{name}` is not a ZIP file, or is cut short. Pack it again.") from None
    with archive:
        named = ((_member_name(member, encoding), member) for member in archive.infolist())
        members = {own: member for own, member in named if not own.endswith(("/", "\\"))}
        if limited:
            require_few(len(members), name)
            require_unpackable(archive, name, MAX_UNPACKED_BYTES, limits)
        for own, member in members.items():
            require_inside(own, name)
            if member.flag_bits & ENCRYPTED_FLAG:
                problem = "needs a password. Pack the folder without one"
            elif member.file_size > MAX_FILE_BYTES:
                problem = f"is past the limit of {bytes_text(MAX_FILE_BYTES)} for one file"
            else:
                continue
            raise InputError(f"`{plain_path(own)}` in `{name}` {problem}.")
        yield tidied((own, partial(archive.open, member)) for own, member in members.items())


def _member_name(member: ZipInfo, encoding: str) -> str:
    """Decodes a name as the system that the archive says it was made on encodes it."""
    if member.flag_bits & UTF8_FLAG:
        return member.filename
    native = "cp437" if member.create_system == MADE_ON_WINDOWS else "utf-8"
    return member.orig_filename.encode("cp437").decode(encoding or native, "surrogateescape")


def tidied(named: Iterable[tuple[str, Opener]]) -> dict[PurePosixPath, Opener]:
    files = {plain_path(name): opener for name, opener in named}
    return {p: files[p] for p in sorted(files, key=str) if not any(map(is_clutter, p.parts))}


def require_unpackable(archive: ZipFile, name: str, most_bytes: int, limits: Limits) -> None:
    members = archive.infolist()
    require_small(sum(m.file_size for m in members), min(most_bytes, limits.unpacked_bytes), name)
    if limits.deflate_only and any(m.compress_type > ZIP_DEFLATED for m in members):
        raise InputError(f"`{name}` is packed with bzip2 or LZMA. Pack it in the usual way.")


def require_inside(member: str, archive: str) -> None:
    path = plain_path(member)
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", str(path)):
        raise InputError(
            f"`{path}` in `{archive}` points outside the archive. Pack the folder again."
        )


def require_few(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(f"`{name}` has more than the limit of {MAX_FILES:,} files. Use a part.")


def require_small(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(
            f"`{name}` unpacks to more than the limit of {bytes_text(limit)}. Use a part, or "
            "unpack it and import the folder."
        )
