"""Text, names and numbers from files that people and their tools wrote."""

import math
import re
import unicodedata
from pathlib import PurePosixPath
from typing import NoReturn
from xml.etree import ElementTree

import webencodings

from convscope.data.importers.listing import NOT_DECODED, Files
from convscope.data.reading import AmbiguousError, Part

MAX_BYTES = 10 * 10**6  # for one image's labels
LONGEST_NAME = 100
LONGEST_QUOTE = 40
BLANKS = re.compile(r"[\s\x00-\x1f\u200b\ufeff]+")
CVAT_START = re.compile(r"<annotations[\s>]")
XML_DECLARATION = re.compile(r"""<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)
# Thousands are told by a blank, or by another mark for the decimals after them.
GROUPED = re.compile(r"-?\d{1,3}(?:([ '])\d{3}(?:[.,]\d+)?|([.,])\d{3}(?!\2)[.,]\d+)")
ENCODINGS = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "gbk": "Chinese",
    "shift_jis": "Japanese",
    "euc-kr": "Korean",
    "macintosh": "an old Mac",
}


class LabelError(ValueError):
    """A value that cannot be used. It costs one box or one file, and the import goes on."""


def ask_for_encoding(place: str) -> NoReturn:
    raise AmbiguousError(
        f"{place} is not UTF-8 text. Save it as UTF-8 (“CSV UTF-8” in Excel), or say what it is.",
        Part(choice="encoding", options=ENCODINGS),
    )


def read_xml(files: Files, path: PurePosixPath, limit: int) -> ElementTree.Element:
    """Parses labels in XML. Tags lose their namespace and their capitals."""
    # The parser itself knows no encoding of several bytes, such as GBK.
    declared = XML_DECLARATION.match(files.head(path))
    if declared and not webencodings.lookup(declared[1]):
        raise LabelError(f"it declares the unknown encoding {quoted(declared[1])}")
    text = files.text(path, limit, declared[1] if declared else "")
    # Entities, which can expand without end or name other files, need a document type.
    if "<!DOCTYPE" in text or "\0" in text:
        raise LabelError("it has a DOCTYPE or binary data, which labels never need")
    try:
        root = ElementTree.fromstring(text.strip())
    except (ElementTree.ParseError, ValueError) as error:
        raise LabelError(f"it is not valid XML ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def number(value: object) -> float:
    """Reads a number. A comma marks decimals where it cannot separate thousands."""
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    text = unicodedata.normalize("NFKC", text)
    if grouped := GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    if "," in text and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise LabelError(f"the comma in {quoted(text)} could mark decimals or thousands")
    try:
        result = float(text.replace(",", "."))
    except ValueError:
        result = math.nan
    if math.isfinite(result):
        return result
    raise LabelError(f"{quoted(text)} is not a number" if text else "a number is missing")


def declared_size(width: object, height: object) -> tuple[float, float] | None:
    """Reads an image's size. Returns None if it is missing or zero, as some tools write it."""
    try:
        size = number(width), number(height)
    except LabelError:
        return None
    return size if min(size) >= 1 else None


def class_name(value: object) -> str:
    text = str(value) if isinstance(value, str | int | float) else ""
    if NOT_DECODED in text:
        ask_for_encoding(f"The file with the class {quoted(text)}")
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    if name := BLANKS.sub(" ", text).strip()[:LONGEST_NAME]:
        return name
    raise LabelError("the class has no name")


def quoted(value: object) -> str:
    text = BLANKS.sub(" ", str(value).encode(errors="replace").decode()).replace("`", "'")
    return f"`{text if len(text) <= LONGEST_QUOTE else '…' + text[-LONGEST_QUOTE:]}`"
