"""MNIST's idx files, plain or gzipped."""

import gzip
import math
import re
import struct
from pathlib import PurePosixPath

import numpy as np

from convscope.data.importers.listing import MAX_FILE_BYTES, UNREADABLE, Files
from convscope.data.importers.npz import Arrays
from convscope.errors import InputError
from convscope.units import bytes_text

NAME = re.compile(r".*?(train|val|test|t10k)[-_.](images|labels)[-_.]idx\d[-_.]ubyte(\.gz)?", re.I)
UNSIGNED_BYTES = b"\0\0\x08"


def idx_arrays(files: Files) -> Arrays:
    """Reads the idx files among `files`. The result is empty if there are none."""
    paths: dict[tuple[str, str], PurePosixPath] = {}
    for path in files:
        if match := NAME.fullmatch(path.name):
            split = match[1].lower().replace("t10k", "test")
            key = match[2].lower()
            other = paths.setdefault((split, key), path)
            if other.name[: match.start(1)] != path.name[: match.start(1)]:
                raise InputError(f"`{other}` and `{path}` are of two data sets. Import one.")
    for (split, key), path in paths.items():
        missing = "labels" if key == "images" else "images"
        if (split, missing) not in paths:
            raise InputError(f"`{path}` needs the idx file of its {missing} beside it.")
    arrays: Arrays = {}
    for (split, key), path in paths.items():
        arrays.setdefault(split, {})[key] = _read(files, path)
    return arrays


def _read(files: Files, path: PurePosixPath) -> np.ndarray:
    limit = min(MAX_FILE_BYTES, files.limits.unpacked_bytes)
    try:
        with files[path]() as raw:
            file = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
            kind, dimensions = struct.unpack(">3sB", file.read(4))
            if kind != UNSIGNED_BYTES:
                raise ValueError(kind)
            shape = struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
            size = math.prod(shape)
            if 0 < size <= limit:
                return np.frombuffer(file.read(size), np.uint8).reshape(shape)
    except (*UNREADABLE, struct.error):
        raise InputError(f"`{path}` is cut short, or is not an idx file of bytes.") from None
    raise InputError(f"`{path}` is empty, or past the limit of {bytes_text(limit)}.")
