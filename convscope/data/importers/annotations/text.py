"""Text, names and numbers from files that people and their tools wrote."""

import json
import math
import re
import unicodedata
from contextlib import suppress
from pathlib import PurePosixPath

from convscope.data.importers.label_table import BLANKS
from convscope.data.importers.listing import UNREADABLE, Files, read_whole

MAX_BYTES = 10 * 10**6  # for one image's labels, or a list of classes
HEAD_BYTES, LONGEST_NAME, LONGEST_QUOTE = 4096, 100, 40
NOT_DECODED = "\N{REPLACEMENT CHARACTER}"
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)


class LabelError(ValueError):
    """A value that cannot be used. It costs one box or one file, and the import goes on."""


def text_of(files: Files, path: PurePosixPath, limit: int = MAX_BYTES) -> str:
    return _decoded(read_whole(files, path, limit))


def head_of(files: Files, path: PurePosixPath) -> str:
    """Enough of a file to tell its kind."""
    try:
        with files[path]() as file:
            return _decoded(file.read(HEAD_BYTES)).lstrip()
    except UNREADABLE:
        return ""


def with_suffix(files: Files, *suffixes: str) -> list[PurePosixPath]:
    return [path for path in files if path.suffix.lower() in suffixes]


def number(value: object) -> float:
    """A decimal comma is read where it cannot be a separator of thousands."""
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    if "," in text and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise LabelError(f"the comma in {quoted(text)} could mark decimals or thousands")
    try:
        if math.isfinite(result := float(text.replace(",", "."))):
            return result
    except ValueError:
        pass
    raise LabelError(f"{quoted(text)} is not a number" if text else "a number is missing")


def declared_size(width: object, height: object) -> tuple[float, float] | None:
    """Nothing where it is missing or zero, which tools write when they cannot tell."""
    try:
        size = number(width), number(height)
    except LabelError:
        return None
    return size if min(size) >= 1 else None


def class_name(value: object) -> str:
    text = str(value) if isinstance(value, str | int | float) else ""
    if NOT_DECODED in text:
        raise LabelError("the name of the class is not UTF-8 text")
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    if name := BLANKS.sub(" ", text).strip()[:LONGEST_NAME]:
        return name
    raise LabelError("the class has no name")


def quoted(value: object) -> str:
    text = BLANKS.sub(" ", str(value).encode(errors="replace").decode()).replace("`", "'")
    return f"`{text if len(text) <= LONGEST_QUOTE else '…' + text[-LONGEST_QUOTE:]}`"


def _decoded(content: bytes) -> str:
    """Stray bytes are mostly in a path that nobody needs, so they are marked and not refused."""
    if declared := DECLARED.match(content):
        with suppress(LookupError, UnicodeError):
            return content.decode(declared[1].decode(), "replace")
    return content.decode(json.detect_encoding(content), "replace")  # by its byte order mark
