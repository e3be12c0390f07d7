"""Vector figures for papers and reports. Matplotlib draws them, since it needs no browser."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from textwrap import fill
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, ScalarFormatter

from convscope.palette import GREY, SERIES
from convscope.studies.comparison import Entry, descents, measure_of
from convscope.studies.costs import Cost
from convscope.studies.scatter import Scatter
from convscope.training.records import Point
from convscope.units import without_controls

MARKERS = "osD^vP"
WIDTH, HEIGHT, LEGEND_ROW = 6.4, 3.8, 0.17  # inches
POINTS_AN_INCH = 72
FONT = 7.5
LEGEND_LETTERS = 100


def trade_off_svg(entries: Sequence[Entry], cost: Cost) -> str:
    with _drawing():
        return _svg(trade_off_axes(entries, cost))


def trade_off_axes(entries: Sequence[Entry], cost: Cost) -> Axes:
    """Draws the scores against a cost, with the Pareto fronts and the networks' names."""
    axes = _axes(cost.axis, f"Test {measure_of(entries)} (%)")
    shown = cost.known(entries)
    markers = dict(zip(dict.fromkeys(e.conditions for e in shown), cycle(MARKERS), strict=False))
    colours = dict(zip(dict.fromkeys(e.name for e in shown), cycle(SERIES), strict=False))
    for front in cost.fronts(shown):
        axes.step(*_line(front, cost), where="post", color=GREY, linestyle=":", linewidth=1)
    for pair in descents(shown):
        axes.plot(*_line(pair, cost), color=GREY, linestyle="--", linewidth=0.6)
    for entry in shown:
        colour = colours[entry.name]
        axes.errorbar(
            cost.of(entry) or 0,
            entry.mean,
            entry.margin,
            marker=markers[entry.conditions],
            color=colour,
            markerfacecolor="white" if entry.margin is None else colour,
            capsize=3,
        )
    scatter = cost.scatter(entries)
    _scale(axes, scatter, cost)
    keys = [axes.plot([], [], marker, color=GREY)[0] for marker in markers.values()]
    key = "Bars: 95 % interval over seeds. Hollow: one seed. Dots: Pareto front."
    _legend(axes, keys, list(markers), key + " Dashes: compressed from." * bool(descents(shown)))
    _name_points(axes, scatter)
    return axes


def curves_svg(curves: Mapping[str, Sequence[Point]], measure: str) -> str:
    with _drawing():
        axes = _axes("Epoch", f"Validation {measure} (%)")
        lines = []
        for colour, curve in zip(cycle(SERIES), curves.values(), strict=False):
            points = {p.epoch: 100 * p.val_accuracy for p in curve if p.val_accuracy is not None}
            lines += axes.plot(list(points), list(points.values()), color=colour, marker=".")
        _legend(axes, lines, list(curves))
        return _svg(axes)


@contextmanager
def _drawing() -> Iterator[None]:
    # The viewer's fonts draw the text, so a glyph that Matplotlib's own font lacks is no loss.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        yield


def _line(entries: Sequence[Entry], cost: Cost) -> tuple[list[float], list[float]]:
    return [cost.of(entry) or 0 for entry in entries], [entry.mean for entry in entries]


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(WIDTH, HEIGHT), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _figure(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def _scale(axes: Axes, scatter: Scatter, cost: Cost) -> None:
    left, right = scatter.log_costs
    axes.set(xscale="log", xlim=(10**left, 10**right), ylim=scatter.scores)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(ScalarFormatter() if cost.runtime else EngFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())


def _legend(axes: Axes, handles: list, labels: list[str], title: str = "") -> None:
    """Draws it below the plot, where it hides no point, and makes the figure taller for it."""
    figure = _figure(axes)
    wrapped = [fill(without_controls(label), LEGEND_LETTERS) for label in labels]
    rows = sum(label.count("\n") + 1 for label in wrapped)
    figure.set_figheight(HEIGHT + LEGEND_ROW * (rows + 1))
    look = {"fontsize": 7, "title_fontsize": 7, "frameon": False, "alignment": "left"}
    legend = figure.legend(handles, wrapped, title=title, loc="outside lower left", **look)
    for text in legend.get_texts():
        text.set_parse_math(False)  # a name with dollar signs is not a formula


def _name_points(axes: Axes, scatter: Scatter) -> None:
    """Comes last: the names are placed for the size that the plot has by then."""
    figure = _figure(axes)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    width, height = axes.get_position().size * figure.get_size_inches() * POINTS_AN_INCH
    for mark, label in scatter.labels([(width, height)], FONT):
        point: dict[str, Any] = {"xy": (mark.cost, mark.score), "textcoords": "offset points"}
        if label.leader:
            line = {"arrowstyle": "-", "color": GREY, "lw": 0.6, "shrinkA": 1, "shrinkB": 3}
            axes.annotate("", xytext=label.leader, arrowprops=line, **point)
        point |= {"ha": label.anchor, "va": "center", "fontsize": FONT, "parse_math": False}
        axes.annotate(without_controls(label.text), xytext=(label.dx, label.dy), **point)


def _svg(axes: Axes) -> str:
    text = io.StringIO()
    metadata = dict.fromkeys(("Date", "Creator", "Type", "Format"))
    _figure(axes).savefig(text, format="svg", metadata=metadata)
    return text.getvalue()[text.getvalue().index("<svg") :]
