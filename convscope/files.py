"""Writing so that a crash or a full disk leaves either the old state or the new one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _scratch(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex}.partial")


def write_atomically(path: Path, content: bytes) -> None:
    scratch = _scratch(path)
    try:
        with scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a scratch folder that becomes `path` once it is complete."""
    scratch = _scratch(path)
    scratch.mkdir()
    try:
        yield scratch
        if not path.exists():  # another process may have made the same folder meanwhile
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
