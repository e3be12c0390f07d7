from argparse import Namespace

import convscope
from convscope.commands import Commands, Result, printable, table
from convscope.commands.compare import add_remeasure
from convscope.units import count_text


def register(commands: Commands) -> None:
    parser = commands.add("best", best)
    about = "these and their branches; by default all like the newest"
    parser.add_argument("runs", nargs="*", metavar="RUN", help=about)
    parser.add_argument("--macs", metavar="N", help="as in 5M")
    parser.add_argument("--params", metavar="N", help="as in 250k")
    parser.add_argument("--latency", metavar="MS", help="for one image, measured on this machine")
    parser.add_argument("--runtime", choices=("onnx", "pytorch"), default="onnx")
    add_remeasure(parser)


def best(options: Namespace) -> Result:
    """Pick the best model under a budget, by its validation score."""
    from convscope.studies.budget import validation_percent
    from convscope.studies.comparison import distinct_names
    from convscope.studies.costs import COSTS

    choice = convscope.best_model(
        options.runs,
        macs=options.macs,
        params=options.params,
        latency=options.latency,
        runtime=options.runtime,
        remeasure=options.remeasure,
    )
    latency = COSTS[options.runtime].of
    rows = [
        (
            name,
            f"{validation_percent(entry):.1f} %",
            count_text(entry.run.macs),
            count_text(entry.run.params),
            f"{latency(entry):.3g} ms" if latency(entry) else "",
            "within" if entry in choice.within else "over",
        )
        for entry, name in distinct_names([*choice.within, *choice.over]).items()
    ]
    text = table(("network", "validation", "MACs", "parameters", "latency", "budget"), rows)
    run = choice.run
    winner = printable(f"The best is {run.name}, run {run.id}.")
    more = {"latency_ms": latency(choice.entry), "within": [e.name for e in choice.within]}
    return Result(
        run.model_dump(mode="json") | more,
        f"{text}\n{winner} On the test split: {choice.entry.score_text}.",
    )
