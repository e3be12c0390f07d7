"""Vector figures for papers and reports. Matplotlib draws them, since it needs no browser."""

import io
import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, ScalarFormatter

from convscope.palette import GREY, SERIES
from convscope.studies.comparison import Entry, descents, measure_of
from convscope.studies.costs import Cost
from convscope.studies.statistics import score_range
from convscope.training.records import Point

MARKERS = "osD^vP"
MOST_LABELS = 30


def accuracy_svg(entries: Sequence[Entry], cost: Cost) -> str:
    axes = _axes(cost.axis, f"Test {measure_of(entries)} (%)")
    shown = [entry for entry in entries if cost.of(entry) is not None]
    markers = dict(zip(dict.fromkeys(e.conditions for e in shown), cycle(MARKERS), strict=False))
    colours = dict(zip(dict.fromkeys(e.name for e in shown), cycle(SERIES), strict=False))
    for front in cost.fronts(shown):
        costs, merits = [cost.of(e) or 0 for e in front], [e.accuracy[0] for e in front]
        axes.step(costs, merits, where="post", color=GREY, linestyle=":", linewidth=1)
    for pair in descents(shown):
        axes.plot(
            [cost.of(e) or 0 for e in pair], [e.accuracy[0] for e in pair], color=GREY, lw=0.8
        )
    for entry in shown:
        x, (y, margin) = cost.of(entry) or 0, entry.accuracy
        colour = colours[entry.name]
        face = "white" if margin is None else colour
        axes.errorbar(
            x, y, margin, marker=markers[entry.conditions], color=colour, mfc=face, capsize=3
        )
        if len(shown) <= MOST_LABELS:
            offset = {"xytext": (6, 4), "textcoords": "offset points"}
            axes.annotate(entry.name, (x, y), fontsize=8, parse_math=False, **offset)  # type: ignore[arg-type]
    if shown:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(ScalarFormatter() if cost.runtime else EngFormatter())
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(x=0.15)
        axes.set_ylim(score_range([end for entry in shown for end in entry.reach]))
    keys = [axes.plot([], [], marker, color=GREY)[0] for marker in markers.values()]
    _legend(axes, keys, list(markers), "Bars: 95 % interval. Hollow: one seed. Dots: Pareto front.")
    return _svg(axes)


def curves_svg(curves: Mapping[str, Sequence[Point]], measure: str) -> str:
    axes, lines = _axes("Epoch", f"Validation {measure} (%)"), []
    for colour, curve in zip(cycle(SERIES), curves.values(), strict=False):
        points = [(p.epoch, 100 * p.val_accuracy) for p in curve if p.val_accuracy is not None]
        lines += axes.plot([x for x, _ in points], [y for _, y in points], color=colour, marker=".")
    _legend(axes, lines, list(curves))
    return _svg(axes)


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(6.4, 4), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _legend(axes: Axes, handles: list, labels: list[str], title: str = "") -> None:
    legend = axes.legend(
        handles, labels, title=title, fontsize=7, title_fontsize=7, loc="lower right"
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # a name with dollar signs is not a formula


def _svg(axes: Axes) -> str:
    figure, text = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    # The viewer's fonts draw the text, so a glyph that Matplotlib's own font lacks is no loss.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
