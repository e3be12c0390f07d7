"""A comparison as one file: CSV, LaTeX, SVG or a self-contained HTML report."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import jinja2

from convscope.errors import InputError
from convscope.spreadsheet import csv_text
from convscope.studies.comparison import Entry, measure_of, verdict
from convscope.studies.costs import Cost
from convscope.studies.difference import description
from convscope.studies.mistakes import worst_mistakes
from convscope.studies.tables import latex_table, rows_of, score_of
from convscope.units import count_text
from convscope.workspace import Workspace
from convscope.workspace.lookup import blueprint_of

MOST_DETAILED = 10  # networks whose curves, pairs and mistakes the report shows
MISTAKES = 8


def comparison_file(
    workspace: Workspace, entries: Sequence[Entry], cost: Cost, suffix: str
) -> bytes:
    from convscope.studies.figures import accuracy_svg

    if suffix == ".csv":
        return csv_text(rows_of(entries, cost)).encode("utf-8-sig")  # Excel needs the mark
    if suffix == ".tex":
        return latex_table(entries, cost).encode()
    if suffix == ".svg":
        return accuracy_svg(entries, cost).encode()
    if suffix == ".html":
        return _html(workspace, entries, cost).encode()
    raise InputError(f"The file must end in .csv, .tex, .svg or .html, not `{suffix}`.")


def _html(workspace: Workspace, entries: Sequence[Entry], cost: Cost) -> str:
    from convscope.studies.figures import accuracy_svg, curves_svg

    best = sorted(entries, key=lambda entry: -entry.accuracy[0])[:MOST_DETAILED]
    mixed = len({entry.conditions for entry in entries}) > 1
    curves = {
        f"{entry.name} ({entry.conditions})" if mixed else entry.name: workspace.runs.curve(
            entry.run.id
        )
        for entry in best
    }
    pairs = (verdict(*pair) for pair in combinations(best, 2))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"count": count_text, "base64": lambda data: b64encode(data).decode()}
    return environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8")).render(
        rows=rows_of(entries, cost),
        score_of=score_of,
        measure=measure_of(entries),
        mixed=mixed,
        chart=accuracy_svg(entries, cost).encode(),
        curves=curves_svg(curves, best[0].run.measure if best else "accuracy").encode(),
        verdicts=[
            v.text.replace("`", "")
            for v in pairs
            if v.outcome in ("better", "worse", "within noise")
        ],
        entries=entries,
        descriptions={e: description(blueprint_of(workspace, e.run)) for e in entries},
        mistakes={entry: worst_mistakes(workspace, entry.run, MISTAKES) for entry in best},
    )
