from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, printable, table
from convscope.terminal import show_progress
from convscope.units import count_text

if TYPE_CHECKING:
    from convscope.studies.comparison import Entry
    from convscope.studies.costs import Cost


def register(commands: Commands) -> None:
    parser = commands.add("compare", compare)
    parser.add_argument("runs", nargs="*", metavar="RUN", help="by default all like the newest")
    parser.add_argument(
        "--cost", default="flops", help="flops, macs, params, memory, file, pytorch or onnx"
    )
    parser.add_argument("--map", default="map50", help="for detectors: map50, map75 or map50_95")
    parser.add_argument("--out", metavar="FILE", help="a .csv, .tex, .svg or .html file to write")
    about = "add the fair controls of compressed runs, and train those that are missing"
    parser.add_argument("--controls", action="store_true", help=about)
    add_remeasure(parser)


def add_remeasure(parser: ArgumentParser) -> None:
    parser.add_argument("--remeasure", action="store_true", help="time every network again")


def compare(options: Namespace) -> Result:
    """Set accuracy over seeds against cost, and say which differences are more than noise."""
    from convscope.studies.comparison import ranked
    from convscope.studies.costs import COSTS
    from convscope.studies.tables import rows_of

    found = convscope.compare(
        options.runs,
        cost=options.cost,
        map_kind=options.map,
        out=options.out,
        remeasure=options.remeasure,
        controls=options.controls,
        watch=show_progress,
    )
    entries = sorted(ranked(found), key=lambda entry: entry.conditions)
    cost = COSTS[options.cost]
    lines = [_table(entries, cost), *map(printable, _remarks(entries))]
    return Result(rows_of(entries, cost), "\n".join(lines))


def _table(entries: Sequence["Entry"], cost: "Cost") -> str:
    from convscope.studies.comparison import measure_of

    front = cost.on_front(entries)
    amounts = {entry: count_text(cost.of(entry) or 0) for entry in cost.known(entries)}
    rows = [
        (e.name, e.score_text, amounts.get(e, "–"), "yes" * (e in front), e.conditions)
        for e in entries
    ]
    return table(
        ("network", f"test {measure_of(entries)}", cost.axis, "Pareto", "conditions"), rows
    )


def _remarks(entries: Sequence["Entry"]) -> list[str]:
    """The verdicts on neighbours in the table, the controls that are missing, and warnings."""
    from convscope.studies.comparison import data_warnings, runs_of, verdict
    from convscope.studies.controls import missing_controls, needs_text
    from convscope.workspace import Workspace

    verdicts = (verdict(*pair) for pair in pairwise(entries))
    remarks = [found.text for found in verdicts if found.outcome != "unknown"]
    if missing := missing_controls(runs_of(entries), Workspace().runs.all()):
        remarks.append(f"{needs_text(missing)} Add `--controls` to train that.")
    return remarks + [f"Warning: {text}" for text in data_warnings(entries)]
