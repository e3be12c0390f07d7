"""Robustness as a file: one chart with a panel for each corruption, or its figures."""

import warnings
from io import BytesIO
from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure

from convscope.errors import InputError
from convscope.files import write_atomically
from convscope.inference.corruptions import CORRUPTIONS
from convscope.inference.robustness import Robustness
from convscope.palette import GREY, SERIES
from convscope.spreadsheet import csv_text

FORMATS = ("svg", "png", "pdf", "csv")
PANELS_A_ROW = 3
MARKERS = "osD^vP"


def file_format(path: Path) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(f"`{path.name}` must end in one of .{', .'.join(FORMATS)}.")
    return suffix


def save(robustness: Robustness, path: str | Path) -> None:
    path = Path(path).expanduser()
    write_atomically(path, as_file(robustness, file_format(path)))


def as_file(robustness: Robustness, format: str) -> bytes:
    if format == "csv":
        return csv_text(robustness.as_data()).encode()
    file = BytesIO()
    with warnings.catch_warnings(action="ignore"):  # a name may have glyphs that the font lacks
        chart(robustness).savefig(file, format=format, dpi=160)
    return file.getvalue()


def chart(robustness: Robustness) -> Figure:
    keys = robustness.corruptions
    columns = min(PANELS_A_ROW, len(keys))
    rows = -(-len(keys) // columns)
    figure = Figure(figsize=(1 + 3 * columns, 0.8 + 2.5 * rows), layout="constrained")
    lines = {}
    for number, key in enumerate(keys, 1):
        corruption = CORRUPTIONS[key]
        axes = figure.add_subplot(rows, columns, number)
        axes.set(title=corruption.title, xlabel=corruption.axis, ylim=(0, 102))
        axes.spines[["top", "right"]].set_visible(False)
        axes.axvline(corruption.clean, color=GREY, linestyle=":", linewidth=1)
        axes.grid(alpha=0.25)
        for model, colour, marker in zip(robustness.models, cycle(SERIES), cycle(MARKERS)):
            curve = robustness.curve(model, key)
            scores = [100 * score for score in curve.values()]
            (lines[model],) = axes.plot(list(curve), scores, color=colour, marker=marker, ms=4)
    figure.supylabel(f"{robustness.measure} on {robustness.images:,} images (%)", fontsize=10)
    names = ["".join(c if c.isprintable() else " " for c in name) for name in lines]
    legend = figure.legend(
        lines.values(), names, loc="outside upper center", ncols=columns, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a name with dollar signs is not a formula
    return figure
