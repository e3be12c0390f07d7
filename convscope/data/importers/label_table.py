"""Each image's class, and perhaps its split, from a CSV file."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import PurePosixPath

from convscope.data.importers.layout import Item, split_named
from convscope.data.importers.listing import plain_path
from convscope.errors import InputError, first_line

SUFFIXES = (".csv", ".tsv")
DELIMITERS = ",;\t|"
BLANKS = re.compile(r"[\s\x00-\x1f]+")
MAX_BYTES = 200 * 10**6
# The first that a table has is taken, so names win over numbers.
LABEL_HEADERS = (
    "classname", "labelname", "categoryname", "label", "labels", "class", "category", "target",
    "species", "breed", "diagnosis", "classid", "labelid",
)  # fmt: skip
SPLIT_HEADERS = ("split", "set", "subset", "dataset", "partition", "usage")


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class ImageIndex:
    """Finds an image by its path or any end of it, with or without the suffix, in any case."""

    def __init__(self, images: Sequence[PurePosixPath]) -> None:
        self._paths: dict[str, list[PurePosixPath]] = defaultdict(list)
        for path in images:
            for form in (path, path.with_suffix("")):
                for end in _ends(form):
                    self._paths[end].append(path)

    def find(self, text: str) -> list[PurePosixPath]:
        return next((self._paths[end] for end in _ends(plain_path(text)) if end in self._paths), [])


@dataclass(frozen=True)
class LabelTable:
    path: PurePosixPath
    header: tuple[str, ...]  # empty if there is none
    rows: tuple[Row, ...]
    file_column: int
    index: ImageIndex

    @classmethod
    def read(cls, path: PurePosixPath, content: bytes, index: ImageIndex) -> "LabelTable | None":
        """Nothing, if the file names none of the images. Its columns are told by their content."""
        try:
            text = content.decode("utf-8-sig")
            readings = [_rows(text, delimiter) for delimiter in DELIMITERS if delimiter in text]
        except UnicodeDecodeError:
            raise InputError(f"`{path}` is not UTF-8 text. Save it as “CSV UTF-8”.") from None
        except csv.Error as error:
            raise InputError(f"`{path}` cannot be read as CSV: {first_line(error)}.") from None
        options = [(*_file_column(rows, index), rows) for rows in readings]
        found, column, rows = max(options, key=lambda option: option[0], default=(0, 0, []))
        if not found:
            return None
        first = next(i for i, row in enumerate(rows) if index.find(row[column]))
        above = [i for i in range(first) if _is_header(rows[i], rows[first], column)]
        if not above:
            return cls(path, (), tuple(rows), column, index)
        at = next((i for i in above if {*_keys(rows[i])} & {*LABEL_HEADERS}), above[-1])
        body = tuple(row for row in rows[at + 1 :] if row.cells != rows[at].cells)
        return cls(path, _keys(rows[at]), body, column, index)

    @property
    def names_its_labels(self) -> bool:
        return self._column(LABEL_HEADERS) is not None

    def items(self, skipped: list[str]) -> Iterator[Item]:
        """Rows that cannot be used are added to `skipped`."""
        labels, splits = self._label_column(), self._column(SPLIT_HEADERS)
        seen: dict[PurePosixPath, Row] = {}
        for row in self.rows:
            name, place = row[self.file_column], f"`{self.path}`, line {row.line}"
            path = self._image(name, place)
            if path is None and name and row[labels]:
                skipped.append(f"{place}: there is no image `{name}`.")
            if path is None or not row[labels]:
                continue
            if any(row.cells[len(self.header) :]) and self.header:
                raise InputError(
                    f"{place} has more cells than the header. Put a label that has a comma in "
                    "quotes."
                )
            if (earlier := seen.setdefault(path, row))[labels] != row[labels]:
                raise InputError(
                    f"{place} calls `{name}` `{row[labels]}`, but line {earlier.line} calls it "
                    f"`{earlier[labels]}`. Give each image one label."
                )
            yield Item(
                path,
                row[labels],
                self._split(row[splits] if splits is not None else "", path, row[labels], place),
            )

    def _column(self, headers: Sequence[str]) -> int | None:
        columns = (self.header.index(name) for name in headers if name in self.header)
        return next((column for column in columns if column != self.file_column), None)

    def _label_column(self) -> int:
        if (named := self._column(LABEL_HEADERS)) is not None:
            return named
        rows = [row for row in self.rows if self.index.find(row[self.file_column])]
        filled = {column for row in rows for column, cell in enumerate(row.cells) if cell}
        others = filled - {self.file_column, self._column(SPLIT_HEADERS)}
        if len(others) != 1:
            raise InputError(
                f"`{self.path}` has {len(others)} columns that could hold the classes. "
                "Give it one, headed `label`, with one class an image."
            )
        return others.pop()

    def _image(self, name: str, place: str) -> PurePosixPath | None:
        found = self.index.find(name)
        if len(found) > 1:  # as `train.csv` and `test.csv` may each list a `1.jpg`
            own = _split_in(self.path.with_suffix(""))
            near = [p for p in found if p.is_relative_to(self.path.parent)]
            near = [p for p in near if own in (None, _split_in(p.parent))]
            exact = [p for p in found if p == self.path.parent / plain_path(name)]
            if len(exact or near) != 1:
                raise InputError(
                    f"{place}: `{name}` could be `{found[0]}` or `{found[1]}`. Give its full path."
                )
            found = exact or near
        return found[0] if found else None

    def _split(self, stated: str, image: PurePosixPath, label: str, place: str) -> str:
        if not stated:
            folder = "" if image.parent.name == label else image.parent.name
            return _split_in(self.path.with_suffix("")) or split_named(folder) or "train"
        if split := split_named(stated):
            return split
        raise InputError(f"{place}: the split must be train, val or test, not `{stated}`.")


def with_one_spelling(items: Sequence[Item]) -> list[Item]:
    usual = usual_spellings(item.label for item in items)
    return [Item(item.path, usual[item.label], item.split) for item in items]


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """`Cat` and `cat` are one class, as are `1` and `1.0`. Single letters keep their case."""

    def key(label: str) -> str:
        return re.sub(r"^(\d+)[.,]0+$", r"\1", label.casefold()) if len(label) > 1 else label

    counts, usual = Counter(labels), dict[str, str]()
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        usual.setdefault(key(label), label)
    return {label: usual[key(label)] for label in counts}


def _rows(text: str, delimiter: str) -> list[Row]:
    lines = StringIO(unicodedata.normalize("NFC", text), newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = (
        Row(reader.line_num, tuple(BLANKS.sub(" ", c).strip() for c in cells)) for cells in reader
    )
    return [row for row in rows if any(row.cells)]


def _file_column(rows: Sequence[Row], index: ImageIndex) -> tuple[int, int]:
    """The column that names the most images, after their number. A row counter could also
    match numbered files, so a column with suffixes counts double."""
    names: dict[int, set[str]] = defaultdict(set)
    for row in rows:
        for column, cell in enumerate(row.cells if len(row.cells) > 1 else ()):
            names[column].add(cell)
    counts = {c: sum(1 + ("." in n) for n in names[c] if index.find(n)) for c in names}
    return max(((count, column) for column, count in counts.items()), default=(0, 0))


def _is_header(row: Row, first: Row, column: int) -> bool:
    """Not a title, which fills one cell, nor a row whose image is missing."""
    suffix = plain_path(first[column]).suffix
    return sum(map(bool, row.cells)) > 1 and not (suffix and row[column].endswith(suffix))


def _keys(row: Row) -> tuple[str, ...]:
    return tuple(re.sub(r"[\W_]", "", cell.lower()) for cell in row.cells)


def _ends(path: PurePosixPath) -> Iterator[str]:
    return ("/".join(path.parts[start:]).casefold() for start in range(len(path.parts)))


def _split_in(path: PurePosixPath) -> str | None:
    return next(filter(None, map(split_named, reversed(path.parts))), None)
