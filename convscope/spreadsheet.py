"""CSV in which users' words stay words."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import IO

from convscope.units import without_controls

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """A spreadsheet would run text that starts like a formula, so such text gets an apostrophe."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    write_rows(text, columns, ([row.get(column) for column in columns] for row in rows))
    return text.getvalue()


def write_rows(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes each row as it arrives."""
    csv.writer(file).writerows(map(_inert, line) for line in chain([header], rows))


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = without_controls(cell)
    return f"'{text}" if text.lstrip(" ").startswith(FORMULA_STARTS) else text
