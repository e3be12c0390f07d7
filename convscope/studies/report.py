"""A comparison as one file: CSV, LaTeX, SVG or a self-contained HTML report."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import jinja2

from convscope.errors import InputError
from convscope.spreadsheet import csv_text
from convscope.studies.comparison import (
    Entry,
    data_warnings,
    descents,
    distinct_names,
    measure_of,
    ranked,
    runs_of,
    verdict,
)
from convscope.studies.controls import missing_controls, needs_text
from convscope.studies.costs import Cost
from convscope.studies.difference import description
from convscope.studies.mistakes import Mistake, worst_mistakes
from convscope.studies.tables import latex_table, rows_of, score_of
from convscope.units import count_text, without_controls
from convscope.workspace import Workspace
from convscope.workspace.lookup import blueprint_of

SUFFIXES = (".csv", ".tex", ".svg", ".html")
MOST_DETAILED = 10  # networks whose curves, pairs and mistakes the report shows
MISTAKES = 8


@dataclass
class Details:
    """What the report says of one network."""

    description: str = ""
    mistakes: list[Mistake] = field(default_factory=list)
    note: str = ""  # why something is missing


def require_suffix(suffix: str) -> None:
    if suffix not in SUFFIXES:
        raise InputError(f"The file must end in .csv, .tex, .svg or .html, not `{suffix}`.")


def comparison_file(
    workspace: Workspace, entries: Sequence[Entry], cost: Cost, suffix: str
) -> bytes:
    from convscope.studies.figures import trade_off_svg

    require_suffix(suffix)
    if suffix == ".csv":
        return csv_text(rows_of(entries, cost)).encode("utf-8-sig")  # Excel needs the mark
    if suffix == ".tex":
        return latex_table(entries, cost).encode()
    if suffix == ".svg":
        return trade_off_svg(entries, cost).encode()
    return without_controls(_html(workspace, entries, cost)).encode()


def _html(workspace: Workspace, entries: Sequence[Entry], cost: Cost) -> str:
    from convscope.studies.figures import curves_svg, trade_off_svg

    best = ranked(entries)[:MOST_DETAILED]
    names = distinct_names(entries)
    curves = {names[entry]: workspace.runs.curve(entry.run.id) for entry in best}
    curves = {name: curve for name, curve in curves.items() if curve}  # a conversion has none
    curves_measure = " or ".join(sorted({entry.run.measure for entry in best}))
    missing = missing_controls(runs_of(entries), workspace.runs.all())
    return _template().render(
        rows=rows_of(entries, cost),
        score_of=score_of,
        measure=measure_of(entries),
        mixed=len({entry.conditions for entry in entries}) > 1,
        warnings=data_warnings(entries),
        chart=trade_off_svg(entries, cost).encode(),
        curves=curves and curves_svg(curves, curves_measure).encode(),
        verdicts=_verdicts(best, entries),
        controls=missing and needs_text(missing),
        entries=entries,
        names=names,
        details={e: _details(workspace, e, MISTAKES if e in best else 0) for e in entries},
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "count": count_text,
        "base64": lambda data: b64encode(data).decode(),
        "prose": lambda text: text.replace("`", ""),
    }
    return environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))


def _verdicts(best: Sequence[Entry], entries: Sequence[Entry]) -> list[str]:
    """Those that can be given, and then why a compressed network and its parent get none."""
    pairs = (verdict(*pair) for pair in combinations(best, 2))
    families = (verdict(child, parent) for parent, child in descents(entries))
    given = [found.text for found in pairs if found.is_given]
    return given + [found.text for found in families if found.outcome == "not comparable"]


def _details(workspace: Workspace, entry: Entry, mistakes: int) -> Details:
    """Reads what it can of a network, so that one run's trouble does not cost the whole report."""
    details = Details()
    try:
        details.description = description(blueprint_of(workspace, entry.run))
        details.mistakes = worst_mistakes(workspace, entry.run, mistakes) if mistakes else []
    except InputError as error:
        details.note = workspace.shown(str(error))
    if details.mistakes and details.mistakes[0].note:
        details.note = f"There are no heatmaps. {details.mistakes[0].note}"
    return details
