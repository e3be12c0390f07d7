"""CSV in which users' words stay words."""

import csv
import io
from collections.abc import Mapping, Sequence

from convscope.units import without_controls

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """A spreadsheet would run text that starts like a formula, so such text gets an apostrophe."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    lines: list[Sequence[object]] = [
        columns,
        *([row.get(column) for column in columns] for row in rows),
    ]
    csv.writer(text).writerows([_inert(cell) for cell in line] for line in lines)
    return text.getvalue()


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = without_controls(cell)
    return f"'{text}" if text.lstrip(" ").startswith(FORMULA_STARTS) else text
