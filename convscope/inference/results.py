"""Predictions as the rows of a table, and as CSV or JSON that is written while they arrive."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from convscope.errors import InputError
from convscope.spreadsheet import write_rows
from convscope.tasks.inference import Answer

Columns = tuple[str, ...]


class Prediction(NamedTuple):
    """An image's class, one of its boxes, or the reason why its file cannot be read."""

    file: str
    label: str | None = None
    probability: float | None = None
    box: tuple[float, ...] | None = None  # left, top, right, bottom, in pixels of the upright image
    error: str | None = None

    def as_data(self, columns: Columns) -> dict[str, Any]:
        """`columns` are those of the model's task."""
        data = {column: getattr(self, column) for column in ("file", *columns)}
        return data | {"error": self.error} if self.error else data


class ImageResult(NamedTuple):
    file: str
    answers: list[Answer]  # the surest first; a detector may have none
    error: str = ""  # why the file cannot be read, if it cannot

    def rows(self) -> list[Prediction]:
        if self.error:
            return [Prediction(self.file, error=self.error)]
        return [
            Prediction(self.file, label, round(share, 6), box and tuple(round(x, 1) for x in box))
            for label, share, box in self.answers
        ]


def write_csv(file: IO[str], rows: Iterable[Prediction], columns: Columns) -> None:
    header = ("file", *columns, "error")
    write_rows(file, header, (_cells(row, header) for row in rows))


def _cells(row: Prediction, header: Columns) -> list[object]:
    cells = (getattr(row, column) for column in header)
    return [list(cell) if isinstance(cell, tuple) else cell for cell in cells]


def write_json(file: IO[str], rows: Iterable[Prediction], columns: Columns) -> None:
    file.writelines(_json_pieces(rows, columns))


def _json_pieces(rows: Iterable[Prediction], columns: Columns) -> Iterator[str]:
    yield "["
    for position, row in enumerate(rows):
        yield ",\n " if position else "\n "
        yield json.dumps(row.as_data(columns))
    yield "\n]\n"


WRITERS = {".csv": write_csv, ".json": write_json}


def writer_for(path: Path) -> Callable[[IO[str], Iterable[Prediction], Columns], None]:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"`{path.name}` must end in {' or '.join(WRITERS)}.")
    if path.is_dir():
        raise InputError(f"`{path}` is a folder. Name a file.")
    return WRITERS[path.suffix.lower()]
