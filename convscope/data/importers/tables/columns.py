"""Tells from a column's heading and its content whether it holds classes or splits."""

import json
import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, TypeVar

import numpy as np

from convscope.data.dataset import SPLITS
from convscope.data.importers.layout import MOST, split_named
from convscope.data.importers.tables import headings
from convscope.data.importers.tables.table import Column, Table

ONE_HOT = "one-hot"
SEVERAL = "\0"  # in place of the class of an image that has more than one
TRUE = re.compile(r"1([.,]0+)?(e\+?0+)?|true|yes|[xy]|wahr|vrai|verdadero|ja|oui", re.IGNORECASE)
FALSE = re.compile(r"0([.,]0+)?(e\+?0+)?|false|no|n|falsch|faux|falso|nein|non", re.IGNORECASE)
MISSING = re.compile(r"#?N/A|nan|NaN|NULL|<NA>|#(REF|VALUE)!")
CONTEST_SPLITS = {"publictest": "val", "privatetest": "test"}

Key = TypeVar("Key", bound=Hashable)


def label_columns(table: Table, without: Sequence[Column] = ()) -> list[Column]:
    """The likeliest columns of classes. More than one means that the table leaves it open."""
    splits = split_column(table)
    taken = {own.name for own in (*without, splits) if own}
    if splits and headings.SPLIT_FLAG.fullmatch(splits.key):
        taken |= {own.name for own in table.columns if _flagged_split(own)}
    columns = [as_labels(own) for own in table.columns if own.name not in taken]
    indicators = _indicators(columns)
    others = [own for own in columns if own not in indicators and own.values]
    one_hot = [_one_hot(indicators)] if indicators else []
    unnamed = [own for own in others if not headings.NOT_A_LABEL.fullmatch(own.key)]
    named = [own for own in unnamed if label_rank(own)]
    repeating = [own for own in unnamed if _has_classes(own)]
    tiers = (
        [own for own in named if own.key in headings.SURE_LABELS and len(own.values) > 1],
        [own for own in named if own in repeating],
        one_hot if len(indicators) > 2 else [],  # two could as well be `male` and `female`
        one_hot + [own for own in repeating if not headings.ATTRIBUTE.fullmatch(own.key)],
        named,  # of one class, as where each class has a table
        repeating,
        others if len(columns) == 1 else [],
    )
    distinct: list[Column] = []
    for column in next(filter(None, tiers), []):
        twins = [own for own in named if same_classes(_by_row(own), _by_row(column))]
        best = min(twins or [column], key=preference)
        if not any(same_classes(_by_row(own), _by_row(best)) for own in distinct):
            distinct.append(best)
    return distinct


def label_column(table: Table, name: str) -> Column | None:
    """The column that the user named."""
    if column := table.column(name):
        return as_labels(column) if column.values else None
    indicators = _indicators(table.columns) if name == ONE_HOT else []
    return _one_hot(indicators) if indicators else None


def label_options(table: Table) -> list[str]:
    one_hot = [ONE_HOT] if _indicators(table.columns) else []
    return one_hot + [column.name for column in table.columns]


def label_rank(column: Column) -> int:
    """2 for a heading that means classes, 1 for one that often does, and otherwise 0."""
    if column.key in headings.LABELS:
        return 2
    return int(column.name == ONE_HOT or bool(headings.LIKELY_LABEL.fullmatch(column.key)))


def as_labels(column: Column) -> Column:
    """The column without its marks for "missing", and with lists of one class unpacked."""
    labels = {value: _label(value) for value in column.values}
    return Column(column.name, [labels.get(cell, "") for cell in column.cells])


def same_classes(one: Mapping[Key, str], other: Mapping[Key, str]) -> bool:
    """Whether two labellings differ only in the names of the classes, where they overlap."""
    pairs = {(label, other[key]) for key, label in one.items() if key in other}
    return 0 < len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def split_column(table: Table, name: str = "") -> Column | None:
    """A column of splits, with each cell as one of `SPLITS` where it can be read as one.

    Its content decides, since a `dataset` or a `set` may as well be where an image came from.
    """
    if name:
        column = table.column(name)
        if column and _flagged_split(column):
            return _from_flags([column])
        return column and _from_words(column, numbered=True)
    for column in sorted(table.columns, key=lambda own: not headings.SPLIT.fullmatch(own.key)):
        splits = _from_words(column)
        named = [cell for cell in splits.cells if cell in SPLITS]
        is_usual = len(named) > sum(map(bool, splits.cells)) / 2
        is_headed = headings.SPLIT.fullmatch(column.key)
        if named and column.key == "split":
            return splits
        if is_usual and (is_headed or (len(set(named)) > 1 and not label_rank(column))):
            return splits
    one_hot = _indicators(table.columns)
    classes = one_hot if any(not _flagged_split(column) for column in one_hot) else []
    flags = [own for own in table.columns if _flagged_split(own) and own not in classes]
    # Where most images are "valid", the word means that they are sound.
    flags = [own for own in flags if _flagged_split(own) != "val" or _are_set(own).mean() <= 0.5]
    return _from_flags(flags) if flags else None


def split_of_word(word: str) -> str | None:
    return CONTEST_SPLITS.get(word.lower()) or split_named(word)


def listed(cell: str) -> list[Any]:
    """The values in a cell that holds a list, or else the cell alone."""
    if cell.startswith(("[", "(")):
        for text in (cell, cell.translate(str.maketrans("()'", '[]"'))):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
    return [cell]


def _label(cell: str) -> str:
    values = listed(cell)
    while len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    if len(values) > 1:
        return SEVERAL
    label = str(values[0]) if values and values[0] is not None else ""
    return "" if MISSING.fullmatch(label) else label


def _by_row(column: Column) -> dict[int, str]:
    return {row: cell for row, cell in enumerate(column.cells) if cell}


def preference(column: Column) -> tuple[int, bool]:
    """Sorts columns that give the same classes, so that names come before numbers."""
    order = (*headings.LABELS, column.key).index(column.key)
    return order, all(map(str.isdigit, column.values))


def _has_classes(column: Column) -> bool:
    """Whether its values repeat, and are not measurements."""
    is_measured = any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", value) for value in column.values)
    return 2 <= len(column.values) <= max(2, len(_by_row(column)) / 2) and not is_measured


def _is_flag(column: Column) -> bool:
    """Whether it says yes or no, apart from a few cells that say nothing."""
    others = {v for v in column.values if not TRUE.fullmatch(v) and not FALSE.fullmatch(v)}
    if any(map(str.isdecimal, others)) or others == column.values:
        return False
    return sum(cell in others for cell in column.cells) <= (1 - MOST) * len(column.cells)


def _are_set(column: Column) -> np.ndarray:
    return np.isin(column.cells, [value for value in column.values if TRUE.fullmatch(value)])


def _indicators(columns: Sequence[Column]) -> list[Column]:
    """The columns of a one-hot code. A few other flags may stand on either side of them."""
    flags = [own for own in columns if _is_flag(own) and own.key not in headings.SURE_LABELS]
    if len(flags) < 2:
        return []
    marks = np.array([_are_set(column) for column in flags])
    for before, after in sorted(product(range(3), repeat=2), key=sum):
        run = slice(before, max(0, len(flags) - after))
        counts = marks[run].sum(0)
        is_code = (counts == 1).sum() >= MOST * counts.astype(bool).sum()
        if is_code and marks[run].any(1).sum() > 1 and counts.astype(bool).mean() >= MOST:
            return flags[run]
    return []


def _one_hot(indicators: Sequence[Column]) -> Column:
    marks = np.array([_are_set(column) for column in indicators])
    # Roboflow gives the images without a class a column of their own.
    names = ["" if column.key == "unlabeled" else column.name for column in indicators]
    cells = [
        SEVERAL if count > 1 else names[first] if count else ""
        for count, first in zip(marks.sum(0), marks.argmax(0), strict=True)
    ]
    return Column(ONE_HOT, cells)


def _from_words(column: Column, numbered: bool = False) -> Column:
    """Reads names of splits. With `numbered`, 0, 1 and 2 stand for them too."""
    numbers = dict(zip("012", SPLITS, strict=True)) if numbered else {}
    splits = {value: numbers.get(value) or split_of_word(value) for value in column.values}
    return Column(column.name, [splits.get(cell) or cell for cell in column.cells])


def _flagged_split(column: Column) -> str | None:
    """The split that a column such as `is_valid` or `is_train` marks."""
    heading = headings.SPLIT_FLAG.fullmatch(column.key)
    return heading[1] if heading and _is_flag(column) else None


def _from_flags(flags: Sequence[Column]) -> Column:
    marks = {_flagged_split(column): _are_set(column) for column in flags}
    splits = np.full(len(flags[0].cells), "test" if "train" in marks else "", object)
    for split in SPLITS:
        splits[marks.get(split, False)] = split
    return Column(flags[0].name, splits.tolist())
