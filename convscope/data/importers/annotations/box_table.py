"""Boxes in a table: four columns of numbers, or one column that holds the four."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from convscope.data.dataset import SPLITS
from convscope.data.images import opened_image
from convscope.data.importers.annotations.records import Annotated, Annotations, Box, Edges, Size
from convscope.data.importers.labelling import ask_for_column, no_such_column
from convscope.data.importers.listing import NOT_DECODED, UNREADABLE, Files
from convscope.data.importers.tables import columns
from convscope.data.importers.tables.table import Column, Table
from convscope.data.importers.text import (
    LabelError,
    ask_for_encoding,
    class_name,
    declared_size,
    number,
)
from convscope.data.objects import CROWD, DIFFICULT, SCORED
from convscope.data.reading import Choices, Part, listing

FORMATS = {
    "xyxy": "left, top, right, bottom",
    "xywh": "left, top, width, height",
    "cxcywh": "centre, width, height",
}
# Each heading is a pattern, and may also start with `bbox` or `box`. The first set found counts.
HEADINGS = (
    (
        "xyxy",
        ("xmin|minx|left|xtl", "ymin|miny|top|ytl", "xmax|maxx|right|xbr", "ymax|maxy|bottom|ybr"),
    ),
    ("xyxy", ("x1", "y1", "x2", "y2")),
    ("xyxy", ("x0", "y0", "x1", "y1")),
    (
        "cxcywh",
        (
            "xc(ent(er|re))?|c(ent(er|re))?x",
            "yc(ent(er|re))?|c(ent(er|re))?y",
            "w|width",
            "h|height",
        ),
    ),
    ("xywh", ("x|xmin|x1|left", "y|ymin|y1|top", "w|width", "h|height")),
)
ALL_IN_ONE = re.compile(r"(b|bounding)?box(es)?")
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[+-]?\d+)?", re.IGNORECASE)
THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
DECIMALS = re.compile(r"\d([.,])(\d{1,2}|\d{4,})$")
FLAGS = {"iscrowd": CROWD, "isgroupof": CROWD, "difficult": DIFFICULT}
SIDES = ("width", "height")
ONLY_CLASS = "object"
IMAGES_MEASURED = 50


@dataclass(frozen=True)
class BoxColumns:
    table: Table
    edges: Sequence[Column]  # four, or one that holds them all
    format: str  # empty where the headings do not tell

    def numbers(self, row: int) -> list[list[float]]:
        """The four numbers of each of a row's boxes."""
        cells = [column.cells[row] for column in self.edges]
        if len(cells) == 1:
            values = [number(text) for text in NUMBER.findall(cells[0])]
            if len(values) % 4:
                raise LabelError("it is not four numbers")
            return [values[start : start + 4] for start in range(0, len(values), 4)]
        if not any(cell and not columns.MISSING.fullmatch(cell) for cell in cells):
            return []
        lists = [_flat(columns.listed(self._ungrouped(cell))) for cell in cells]
        return [list(map(number, box)) for box in zip(*lists, strict=False)]

    def other(self, pattern: str) -> Column | None:
        return _headed([own for own in self.table.columns if own not in self.edges], pattern)

    def size(self, row: int) -> Size | None:
        width, height = self._size_columns
        if not width or not height:
            return None
        return declared_size(*(self._ungrouped(side.cells[row]) for side in (width, height)))

    def _ungrouped(self, cell: str) -> str:
        grouped = THOUSANDS.fullmatch(cell)
        return cell.replace(grouped[1], "") if grouped and grouped[1] in self._thousands else cell

    @cached_property
    def _thousands(self) -> set[str]:
        """The marks that group digits: one in an image's size, or the one that decimals lack."""
        sizes = (value for side in self._size_columns if side for value in side.values)
        in_sizes = {match[1] for match in map(THOUSANDS.fullmatch, sizes) if match}
        edges = (value for edge in self.edges for value in edge.values)
        decimal = {match[1] for match in map(DECIMALS.search, edges) if match}
        return {".", ","} - decimal if len(decimal) == 1 else in_sizes

    @cached_property
    def is_in_percent(self) -> bool:
        """Whether the numbers are percentages, as Label Studio writes them."""
        return bool(self.other("originalwidth"))

    @cached_property
    def flags(self) -> dict[int, Column]:
        found = ((flag, self.other(key)) for key, flag in FLAGS.items())
        return {flag: column for flag, column in found if column}

    @cached_property
    def _size_columns(self) -> tuple[Column | None, Column | None]:
        return self.other("(image|img)?width"), self.other("(image|img)?height")


def box_columns(table: Table) -> BoxColumns | None:
    for format, patterns in HEADINGS:
        edges = list(filter(None, (_headed(table.columns, pattern) for pattern in patterns)))
        if len(edges) == 4:
            is_create_ml = "coordinates." in edges[0].name
            return BoxColumns(table, edges, "cxcywh" if is_create_ml else format)
    for column in table.columns:
        if ALL_IN_ONE.fullmatch(column.key) and any(NUMBER.findall(v)[3:] for v in column.values):
            return BoxColumns(table, [column], "")
    # RetinaNet's CSV has no header: a file, four edges and a class.
    numeric = [own for own in table.columns if all(map(NUMBER.fullmatch, own.values))]
    if table.path.suffix == ".csv" and not table.headings and len(table.columns) == 5:
        return BoxColumns(table, numeric, "") if len(numeric) == 4 else None
    return None


def read(files: Files, tables: Sequence[BoxColumns], choices: Choices) -> Annotations | None:
    if not tables:
        return None
    paths = [own.table.path for own in tables]
    found = Annotations("table", handled=set(paths))
    guess = tables[0].format or _likelier_format(files, tables[0])
    for own in tables:
        label = _label_column(own, choices.label_column)
        _add(found, own, choices.box_format or own.format or guess, label, choices.split_column)
    format = choices.box_format or guess
    label = _label_column(tables[0], choices.label_column)
    where = listing((f"`{path}`" for path in paths), most=3)
    classes = f"classes from column `{label.name}`" if label else f"the one class `{ONLY_CLASS}`"
    found.described_as = f"{where}, as {FORMATS[format]}, with {classes}"
    names = {own.name: own.name for own in tables[0].table.columns if own not in tables[0].edges}
    found.parts = [
        Part(choice="box_format", options=FORMATS, value=format),
        Part(choice="label_column", options=names, value=label.name if label else ""),
    ]
    return found


def _add(
    found: Annotations, own: BoxColumns, format: str, label: Column | None, split_column: str
) -> None:
    table = own.table
    splits = columns.split_column(table, split_column)
    positions = {row: position for position, row in enumerate(table.rows)}
    for row, image, _ in table.checked(table.file_column, found.skipped):
        at = positions[row]
        split = (splits and splits.cells[at]) or table.split
        labels = found.images.setdefault(
            image,
            Annotated(table.path, size=own.size(at), split=split if split in SPLITS else None),
        )
        if label and NOT_DECODED in label.cells[at]:
            ask_for_encoding(table.place(row))
        try:
            if labels.source == table.path:  # an image's first labels count
                labels.boxes += list(_boxes(own, at, format, label))
        except LabelError as error:
            labels.leave_out(f"line {row.line}", error)


def _boxes(own: BoxColumns, row: int, format: str, label: Column | None) -> Iterator[Box]:
    boxes = own.numbers(row)
    names = _flat(columns.listed(label.cells[row])) if label else [ONLY_CLASS]
    if len(names) not in (1, len(boxes)) and boxes:
        raise LabelError("it has not as many classes as boxes")
    flag = next((f for f in own.flags if columns.TRUE.fullmatch(own.flags[f].cells[row])), SCORED)
    for position, values in enumerate(boxes):
        edges = _as_edges(
            [value / 100 for value in values] if own.is_in_percent else values, format
        )
        name = class_name(names[position % len(names)])
        yield Box(name, edges, f"line {own.table.rows[row].line}", flag)


def _as_edges(values: Sequence[float], format: str) -> Edges:
    across, down, width, height = values
    if format == "xywh":
        return across, down, across + width, down + height
    if format == "cxcywh":
        return across - width / 2, down - height / 2, across + width / 2, down + height / 2
    return across, down, width, height


def _likelier_format(files: Files, own: BoxColumns) -> str:
    """The format under which the fewest boxes are inverted or reach outside their images."""
    order = ["xyxy", "xywh"] if len(own.edges) == 4 else ["xywh", "xyxy"]  # as each is usually
    misfits = dict.fromkeys([*order, "cxcywh"], 0)
    rows = [(row, image) for row, image in enumerate(own.table.images) if image]
    for row, image in rows[:: len(rows) // IMAGES_MEASURED + 1]:
        with suppress(*UNREADABLE), files[image]() as file, opened_image(file, "") as opened:
            for values, format in product(own.numbers(row), misfits):
                width, height = (1, 1) if max(values) < 1.5 else own.size(row) or opened.size
                left, top, right, bottom = _as_edges(values, format)
                slack = 0.02 * max(width, height)
                fits = -slack <= left < right <= width + slack
                misfits[format] += not (fits and -slack <= top < bottom <= height + slack)
    return min(misfits, key=misfits.__getitem__)


def _label_column(own: BoxColumns, name: str) -> Column | None:
    others = [column for column in own.table.columns if column not in own.edges]
    if name:
        column = own.table.column(name)
        if not column:
            raise no_such_column(name, [column.name for column in others])
        return column
    if named := [column for column in others if columns.label_rank(column)]:
        return min(named, key=columns.preference)
    found = columns.label_columns(own.table, without=[*own.edges, *own.flags.values()])
    worded = [column for column in found if not all(map(NUMBER.fullmatch, column.values))]
    if len(worded) > 1:
        ask_for_column(own.table, worded)
    return worded[0] if worded else None


def _headed(among: Sequence[Column], pattern: str) -> Column | None:
    """A box's `bbox_width` or `w` wins over a `width`, which may be the image's."""
    found = [own for own in among if re.fullmatch(f"(b?box)?({pattern})", own.key)]
    return min(found, key=lambda own: ("." not in own.name, own.key in SIDES), default=None)


def _flat(values: Sequence[object]) -> list[object]:
    return [x for value in values for x in (_flat(value) if isinstance(value, list) else [value])]
