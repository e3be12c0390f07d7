"""A table whose rows are matched with the images that they name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath

from convscope.data.images import SUFFIXES
from convscope.data.importers.layout import split_among, split_in_words
from convscope.data.importers.listing import MAX_FILE_BYTES, NOT_DECODED, Files, read_whole
from convscope.data.importers.tables.formats import SAMPLE_ROWS, Row, Sheet, read_sheet
from convscope.data.importers.tables.headings import FILE, is_known, key_of
from convscope.data.importers.tables.index import ImageIndex
from convscope.data.importers.text import ask_for_encoding
from convscope.errors import InputError

MOST_TITLE_ROWS = 30


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # its heading, or else its number
    cells: Sequence[str]  # one for each row

    @cached_property
    def key(self) -> str:
        return key_of(self.name)

    @cached_property
    def values(self) -> set[str]:
        return set(self.cells) - {""}


@dataclass(frozen=True, eq=False)
class Table:
    path: PurePosixPath
    headings: tuple[str, ...]  # empty if there are none
    rows: Sequence[Row]
    file_position: int
    matches: Sequence[Sequence[PurePosixPath]]  # the images that each row could name

    @cached_property
    def all_columns(self) -> list[Column]:
        names = self.headings or [""] * max(len(row.cells) for row in self.rows)
        return [
            Column(name or str(position + 1), [row.cell(position) for row in self.rows])
            for position, name in enumerate(names)
        ]

    @property
    def file_column(self) -> Column:
        return self.all_columns[self.file_position]

    @cached_property
    def columns(self) -> list[Column]:
        """The filled columns beside the one that names the images."""
        return [own for own in self.all_columns if own is not self.file_column and own.values]

    @cached_property
    def images(self) -> list[PurePosixPath | None]:
        """Each row's image, if it names exactly one."""
        return [found[0] if len(found) == 1 else None for found in self.matches]

    @property
    def split(self) -> str | None:
        """The split that the table is named after, as `train.csv` is."""
        return split_in_words(self.path.stem)

    @property
    def shape(self) -> tuple[str, ...]:
        """The names of all its columns."""
        return tuple(column.name for column in self.all_columns)

    def column(self, name: str) -> Column | None:
        """Finds a column by its heading, or by its number from 1."""
        for column in self.all_columns:
            if column.name.casefold() == name.strip().casefold():
                return column
        if name.isdecimal() and 1 <= int(name) <= len(self.all_columns):
            return self.all_columns[int(name) - 1]
        return None

    def by_image(self, column: Column) -> dict[PurePosixPath, str]:
        pairs = zip(self.images, column.cells, strict=True)
        return {image: cell for image, cell in pairs if image and cell}

    def place(self, row: Row) -> str:
        return f"`{self.path}`, line {row.line}"

    def checked(
        self, column: Column, skipped: list[str]
    ) -> Iterator[tuple[Row, PurePosixPath, str]]:
        """Each row with its image and its cell. Rows without an image are added to `skipped`."""
        for row, found, cell in zip(self.rows, self.matches, column.cells, strict=True):
            name = row.cell(self.file_position)
            if NOT_DECODED in cell or (NOT_DECODED in name and not found):
                ask_for_encoding(self.place(row))
            if len(found) > 1 and cell:
                is_rounded = "e+" in name.lower()
                way_out = "Format the column as text" if is_rounded else "Give its full path"
                raise InputError(
                    f"{self.place(row)}: `{name}` could be `{found[0]}` or `{found[1]}`. {way_out}."
                )
            if self.headings and found and cell and any(row.cells[len(self.headings) :]):
                raise InputError(
                    f"{self.place(row)} has more cells than the header. Put a label that has a "
                    "comma in quotes."
                )
            if len(found) == 1:
                yield row, found[0], cell
            elif name and cell:
                skipped.append(f"{self.place(row)}: there is no image `{name}`.")


def read_table(
    files: Files, path: PurePosixPath, index: ImageIndex, file_column: str = ""
) -> Table | None:
    """Reads a table, or returns None if it names none of the images."""
    sheet = read_sheet(files, path, lambda rows: _best_column(Sheet(list(rows)), index)[0])
    score, position = _best_column(sheet, index, file_column)
    if not score:
        if any(NOT_DECODED in cell and _is_file_name(cell) for r in sheet.rows for cell in r.cells):
            ask_for_encoding(f"`{path}`")
        return None
    headings, rows = (
        (sheet.headings, sheet.rows) if sheet.headings else _parted(sheet, position, index)
    )
    narrow = partial(_narrowed, files, path, position)
    matches = [narrow(row, index.find(row.cell(position))) for row in rows]
    return Table(path, headings, rows, position, matches)


def _best_column(sheet: Sheet, index: ImageIndex, wanted: str = "") -> tuple[int, int]:
    """The score and the position of the column that names the most images."""
    sample = sheet.rows[:MOST_TITLE_ROWS] + sheet.rows[:: len(sheet.rows) // SAMPLE_ROWS + 1]
    for rows in (sample, sheet.rows):  # the images at hand may be few of those in the table
        cells: dict[int, set[str]] = defaultdict(set)
        for own in (sheet.headings, *(row.cells for row in rows)):
            for position, cell in enumerate(own):
                cells[position].add(cell)
        if wanted:
            headed = {p for p in cells if wanted.casefold() in map(str.casefold, cells[p])}
            numbered = {p for p in cells if str(p + 1) == wanted}
            cells = {position: cells[position] for position in numbered or headed}
        scores = [(_column_score(cells[position], index), position) for position in cells]
        best = max(scores, default=(0, 0))
        if best[0]:
            return best
    return 0, 0


def _column_score(cells: set[str], index: ImageIndex) -> int:
    """Among columns of numbers, one that is headed as files wins."""
    score = sum(map(index.score, cells))
    is_headed = score and any(FILE.fullmatch(key_of(cell)) for cell in cells)
    return 4 * score if is_headed else score


def _parted(sheet: Sheet, position: int, index: ImageIndex) -> tuple[tuple[str, ...], list[Row]]:
    """Finds the headings and the body, among titles and rows whose images are missing."""
    rows = sheet.rows
    first = next((at for at, row in enumerate(rows) if index.find(row.cell(position))), 0)
    width = min(2, sum(map(bool, rows[first].cells)))
    above = [
        at
        for at, row in enumerate(rows[: min(first, MOST_TITLE_ROWS)])
        if sum(map(bool, row.cells)) >= width and not _is_file_name(row.cell(position))
    ]
    known = [at for at in above if any(is_known(key_of(cell)) for cell in rows[at].cells)]
    wordy = [at for at in above if not re.search(r"\d", rows[at].cell(position))]
    candidates = known[-1:] or wordy[-1:]
    if not candidates:
        return (), rows
    header = rows[candidates[0]]
    body = [row for row in rows[candidates[0] + 1 :] if row.cells != header.cells]
    while body[1:] and _is_footer(body[-1].cell(position), index):
        body.pop()
    return header.cells + ("",) * (position + 1 - len(header.cells)), body


def _is_footer(name: str, index: ImageIndex) -> bool:
    """Whether a row has a word or nothing in place of an image, as one of totals does."""
    return not re.search(r"[\d.]", name) and not index.find(name)


def _is_file_name(cell: str) -> bool:
    return "." in cell and cell.rpartition(".")[2].lower() in SUFFIXES


def _narrowed(
    files: Files, table: PurePosixPath, position: int, row: Row, found: list[PurePosixPath]
) -> list[PurePosixPath]:
    """Tells namesakes apart, as `train.csv` and `test.csv` may each list a `1.jpg`."""
    if len(found) < 2:
        return found
    name = row.cell(position).replace("\\", "/")
    others = {cell.casefold() for at, cell in enumerate(row.cells) if at != position}
    split = split_among((*table.parts[:-1], table.stem)) or split_among(sorted(others))
    clues = (
        lambda path: table.parent / name in (path, path.with_suffix("")),
        lambda path: path.is_relative_to(table.parent),
        lambda path: split and split_among(path.parts[:-1]) == split,
        lambda path: path.parent.name.casefold() in others,
        lambda path: split_among(path.parts[:-1]) != "test",  # those seldom have labels
    )
    for clue in clues:
        found = list(filter(clue, found)) or found
    # Some downloads hold each image twice.
    if len(found) == 2 and _same_content(files, *found):
        return found[:1]
    return found


def _same_content(files: Files, one: PurePosixPath, other: PurePosixPath) -> bool:
    try:
        return read_whole(files, one, MAX_FILE_BYTES) == read_whole(files, other, MAX_FILE_BYTES)
    except InputError:
        return False
