"""Reads a table's rows as text, whatever its format."""

import csv
import json
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO, StringIO
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

from convscope.data.importers.listing import UNREADABLE, Files, read_whole, require_unpackable
from convscope.data.importers.tables import parquet
from convscope.data.importers.text import BLANKS, CVAT_START, read_xml
from convscope.errors import InputError, first_line

MAX_BYTES = 200 * 10**6
MAX_COLUMNS = 500  # wider tables hold pixels or features
SAMPLE_ROWS = 300
DELIMITERS = ",;\t|"


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Sheet(NamedTuple):
    rows: list[Row]
    headings: tuple[str, ...] = ()  # where the format holds them apart from the rows


Score = Callable[[Sequence[Row]], int]  # how well some rows name the images


def read_sheet(files: Files, path: PurePosixPath, score: Score) -> Sheet:
    """Reads a table. `score` decides between delimiters, and between a workbook's sheets."""
    try:
        return READERS[path.suffix.lower()](files, path, score)
    except InputError:
        raise
    except (*UNREADABLE, csv.Error, ParseError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"`{path}` cannot be read as a table: {first_line(error).rstrip('.')}. Save it again."
        ) from None


def cell_text(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None or value != value else str(value)  # NaN is not equal to itself
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    return BLANKS.sub(" ", text).strip()


def _delimited(files: Files, path: PurePosixPath, score: Score) -> Sheet:
    text = files.text(path, MAX_BYTES)
    # Lists for Caffe and Darknet are separated by blanks.
    delimiters = DELIMITERS + " " * (path.suffix.lower() == ".txt")
    head = text[: 2**18]

    def merit(delimiter: str) -> tuple[int, ...]:
        rows = list(islice(_split(head, delimiter), SAMPLE_ROWS))
        named = score(rows)
        parted = sum(len(row.cells) > 1 for row in rows)
        # A blank parts many a name too, so it counts only if the names are found better.
        return bool(named), parted * (delimiter != " "), named, parted

    delimiter = max(delimiters, key=merit)
    if any(len(row.cells) > MAX_COLUMNS for row in islice(_split(head, delimiter), 1)):
        raise InputError(f"`{path}` is past the limit of {MAX_COLUMNS} columns.")
    rows = list(_split(text, delimiter))
    if delimiter == " ":
        rows = [row for row in rows if not row.cells[0].startswith("#")]
        if len({len(row.cells) for row in rows}) > 1:  # a name, and a class with blanks in it
            rows = [Row(row.line, (row.cells[0], " ".join(row.cells[1:]))) for row in rows]
    return Sheet(rows)


def _split(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return _filled((reader.line_num, cells) for cells in reader)


def _filled(lines: Iterable[tuple[int, Iterable[Any]]]) -> Iterator[Row]:
    rows = (Row(line, tuple(map(cell_text, values))) for line, values in lines)
    return (row for row in rows if any(row.cells))


def _workbook(files: Files, path: PurePosixPath, score: Score) -> Sheet:
    import openpyxl

    content = BytesIO(read_whole(files, path, MAX_BYTES))
    most_bytes = min(MAX_BYTES, files.limits.text_bytes)
    require_unpackable(ZipFile(content), path.name, most_bytes, files.limits)
    with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs declare a wrong size
        sheets = [list(_filled(enumerate(sheet.values, 1))) for sheet in book.worksheets]
    return Sheet(max(sheets, key=score))


def _json_lines(files: Files, path: PurePosixPath, score: Score) -> Sheet:
    if re.match(r"\[\s*\{", files.head(path)):
        return _json(files, path, score)
    records = []
    for number, line in enumerate(re.split(r"\r\n?|\n", files.text(path, MAX_BYTES)), 1):
        try:
            records += [(number, json.loads(line))] if line.strip() else []
        except ValueError as error:
            cause = getattr(error, "msg", first_line(error))
            raise InputError(
                f"`{path}`, line {number} is not valid JSON ({cause}). Write one record a line."
            ) from None
    return _from_records(records, path)


def _json(files: Files, path: PurePosixPath, score: Score) -> Sheet:
    """A list of records or pairs, or an object that gives each image's class or record."""
    if re.match(r"\{.*\}\s*[\r\n]\s*\{", files.head(path)):
        return _json_lines(files, path, score)
    document = json.loads(files.text(path, MAX_BYTES))
    if isinstance(document, dict) and len(document) == 1:  # as in {"labels": [...]}
        (document,) = document.values()
    if isinstance(document, dict):
        document = [
            {"file": name, **(value if isinstance(value, dict) else {"label": value})}
            for name, value in document.items()
        ]
    return _from_records(enumerate(document if isinstance(document, list) else [], 1), path)


def _cvat_tags(files: Files, path: PurePosixPath, _: Score) -> Sheet:
    if not CVAT_START.search(files.head(path)):
        return Sheet([])
    records = (
        {
            "file": image.get("name"),
            "subset": image.get("subset"),
            "label": [tag.get("label") for tag in image.iterfind("tag")],
        }
        for image in read_xml(files, path, MAX_BYTES).iterfind("image")
    )
    return _from_records(enumerate(records, 1), path)


def _oxford_flowers(files: Files, path: PurePosixPath, _: Score) -> Sheet:
    """The one layout of MATLAB files that is read: a class for each numbered image, and splits."""
    # SciPy inflates these files without bound.
    if path.name != "imagelabels.mat" or files.limits.deflate_only:
        return Sheet([])
    from scipy.io.matlab import MatReadError, loadmat

    def load(own: PurePosixPath) -> dict[str, Any]:
        try:
            return loadmat(BytesIO(read_whole(files, own, MAX_BYTES)), squeeze_me=True)
        except MatReadError as error:
            raise ValueError(error) from None

    lists = load(path.with_name("setid.mat")) if path.with_name("setid.mat") in files else {}
    names = {"trnid": "train", "valid": "val", "tstid": "test"}
    splits = {int(number): names[key] for key in names for number in lists.get(key, ())}
    records = (
        (number, {"file": f"image_{number:05}", "label": label, "split": splits.get(number)})
        for number, label in enumerate(load(path)["labels"].tolist(), 1)
    )
    return _from_records(records, path)


def _parquet(files: Files, path: PurePosixPath, _: Score) -> Sheet:
    with files[path]() as file:
        return _from_records(enumerate(parquet.records(file, path, files.limits), 1), path)


def _from_records(records: Iterable[tuple[int, Any]], path: PurePosixPath) -> Sheet:
    flat = [(line, _flattened(_as_record(record))) for line, record in records]
    keys = list(dict.fromkeys(key for _, record in flat for key in record))
    if len(keys) > MAX_COLUMNS:
        raise InputError(f"`{path}` is past the limit of {MAX_COLUMNS} columns.")
    rows = _filled((line, map(record.get, keys)) for line, record in flat)
    return Sheet(list(rows), tuple(map(cell_text, keys)))


def _as_record(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    values = value if isinstance(value, list) else [value]
    return {str(position): item for position, item in enumerate(values, 1)}


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects become columns such as `objects.bbox`, and a list of objects gives lists."""
    columns: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            columns |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            items = [_flattened(item, f"{prefix}{key}.") for item in value]
            names = dict.fromkeys(name for item in items for name in item)
            columns |= {name: [item.get(name) for item in items] for name in names}
        else:
            columns[f"{prefix}{key}"] = value
    return columns


READERS: dict[str, Callable[[Files, PurePosixPath, Score], Sheet]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".xlsx": _workbook,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json,
    ".xml": _cvat_tags,
    ".mat": _oxford_flowers,
    parquet.SUFFIX: _parquet,
}
SUFFIXES = tuple(READERS)
