"""Writing so that a crash, a power cut or a full disk leaves either the old state or the new."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

from convscope.errors import InputError

SCRATCH_SUFFIX = ".partial"
READ_ONLY = "Make it writable, or use another folder (CONVSCOPE_HOME names the workspace)."
FULL = "Free space, and try again."
WAYS_OUT = {
    errno.EROFS: READ_ONLY,
    errno.EACCES: READ_ONLY,
    errno.EPERM: READ_ONLY,
    errno.ENOSPC: FULL,
    errno.EDQUOT: FULL,
}


class StorageError(InputError, OSError):
    """A folder cannot be written to, since it is read-only or its disk is full."""

    @classmethod
    def of(cls, folder: Path, cause: str, way_out: str) -> "StorageError":
        return cls(f"The folder `{folder}` cannot be written to: {cause}. {way_out}")


def default_folder() -> Path:
    """Returns the workspace's folder: `CONVSCOPE_HOME`, or the platform's for user data."""
    folder = os.environ.get("CONVSCOPE_HOME") or user_data_path("convscope", False)
    return Path(folder).expanduser().resolve()


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Raises `StorageError` where the system refuses a write in `folder`. Other errors pass."""
    try:
        yield
    except OSError as error:
        refused = Path(os.fsdecode(error.filename)) if error.filename else folder
        related = refused.is_relative_to(folder) or folder.is_relative_to(refused)
        if error.errno not in WAYS_OUT or not related:
            raise
        raise StorageError.of(folder, os.strerror(error.errno), WAYS_OUT[error.errno]) from None


def write_atomically(path: Path, content: bytes) -> None:
    with new_file(path) as file:
        file.write(content)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Yields a scratch file that replaces `path` once it is complete and on the disk."""
    with writing_in(path.parent):
        scratch = _scratch(path)
        try:
            with scratch.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path)
            sync_folder(path.parent)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a scratch folder that becomes `path` once it is complete and on the disk."""
    with writing_in(path.parent):
        scratch = _scratch(path)
        scratch.mkdir()
        try:
            yield scratch
            _sync_tree(scratch)
            if not path.exists():  # another process may have made the same folder meanwhile
                scratch.rename(path)
                sync_folder(path.parent)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def sync_folder(folder: Path) -> None:
    """Puts a folder's list of names on the disk. Windows and some network drives cannot."""
    with suppress(OSError):
        _sync(folder, os.O_RDONLY)


def _sync_tree(root: Path) -> None:
    for folder, _, names in os.walk(root):
        for name in names:
            # Windows syncs only what is open for writing.
            _sync(Path(folder, name), os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        sync_folder(Path(folder))


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _scratch(path: Path) -> Path:
    _make_folder(path.parent)
    return path.with_name(f".{uuid.uuid4().hex}{SCRATCH_SUFFIX}")


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)
