from argparse import Namespace
from itertools import pairwise

import convscope
from convscope.commands import Commands, Result, table
from convscope.units import count_text


def register(commands: Commands) -> None:
    parser = commands.add("compare", compare)
    parser.add_argument("runs", nargs="*", metavar="RUN", help="by default all like the newest")
    parser.add_argument(
        "--cost", default="flops", help="flops, macs, params, memory, file, pytorch or onnx"
    )
    parser.add_argument("--map", default="map50", help="for detectors: map50, map75 or map50_95")
    parser.add_argument("--out", metavar="FILE", help="a .csv, .tex, .svg or .html file to write")


def compare(options: Namespace) -> Result:
    """Set accuracy over seeds against cost, and say which differences are more than noise."""
    from convscope.studies.comparison import measure_of, verdict
    from convscope.studies.costs import COSTS
    from convscope.studies.tables import rows_of

    entries = convscope.compare(
        options.runs, cost=options.cost, map_kind=options.map, out=options.out
    )
    entries.sort(key=lambda entry: (entry.conditions, -entry.accuracy[0]))
    cost = COSTS[options.cost]
    front = [entry for front in cost.fronts(entries) for entry in front]
    rows = [
        (e.name, e.accuracy_text, count_text(cost.of(e) or 0), "yes" * (e in front), e.conditions)
        for e in entries
    ]
    text = table(
        ("network", f"test {measure_of(entries)}", cost.axis, "Pareto", "conditions"), rows
    )
    verdicts = (verdict(*pair) for pair in pairwise(entries))
    lines = [found.text for found in verdicts if found.outcome != "unknown"]
    return Result(rows_of(entries, cost), "\n".join([text, *lines]))
