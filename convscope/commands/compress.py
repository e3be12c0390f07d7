from argparse import SUPPRESS, Namespace
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, table
from convscope.commands.train import add_ray, outcome
from convscope.terminal import show_progress
from convscope.units import bytes_text, count_text

if TYPE_CHECKING:
    from convscope.studies.compression import Outcome

NUMBERS = (
    ("channels", float, "SHARE", "remove this share of the channels, up to 0.9"),
    ("max-macs", int, "N", "remove as few channels as meet this budget"),
    ("max-params", int, "N", "the same for parameters"),
    ("low-rank", float, "SHARE", "factorise large layers, to lose this share of their weights"),
    ("weights", float, "SHARE", "set this share of the weights to zero; it saves no time"),
    ("epochs", float, "N", "of training afterwards; 0 for none"),
    ("temperature", float, "T", "softens a teacher's probabilities"),
    ("seed", int, "N", "by default the parent's"),
)
WORDS = (
    ("rank-by", "HOW", "which channels go: magnitude or redundancy"),
    ("student", "MODEL", "distil into this network or run"),
    ("data", "DATA", "where the run's images are, if not in the workspace"),
)
SWITCHES = (("distil", "the parent teaches during recovery"), ("int8", "end by converting to INT8"))


def register(commands: Commands) -> None:
    parser = commands.add("compress", compress)
    parser.add_argument("run", metavar="RUN", help="a finished run's id, or a starter's name")
    for name, kind, word, about in NUMBERS:
        parser.add_argument(f"--{name}", type=kind, default=SUPPRESS, metavar=word, help=about)
    for name, word, about in WORDS:
        parser.add_argument(f"--{name}", default=SUPPRESS, metavar=word, help=about)
    for name, about in SWITCHES:
        parser.add_argument(f"--{name}", action="store_true", default=SUPPRESS, help=about)
    add_ray(parser)


def compress(options: Namespace) -> Result:
    """Make a smaller model of a run. By default: prune channels, recover, and convert to INT8."""
    names = (name.replace("-", "_") for name, *_ in (*NUMBERS, *WORDS, *SWITCHES))
    given = {name: getattr(options, name) for name in names if name in options}
    run = convscope.compress_run(options.run, ray=options.ray, watch=show_progress, **given)
    if run.status != "finished":
        ended = outcome([run])
        return Result({"run": ended.value[0]}, ended.text, ended.failure)
    parent, *others = convscope.compression_results(options.run)
    child = next(other for other in others if other.run.id == run.id)
    gains = {
        "accuracy_change": (child.accuracy - parent.accuracy) / 100,
        "smaller": child.smaller_than(parent),
        "faster": child.faster_than(parent),
    }
    header = ("id", "name", f"test {run.measure}", "MACs", "ONNX file", "zipped", "latency")
    text = f"{table(header, map(_row, (parent, child)))}\n\n{child.against(parent)}"
    return Result({"parent": _record(parent), "run": _record(child)} | gains, text)


def _record(found: "Outcome") -> dict[str, object]:
    sizes = {"file_bytes": found.file_bytes, "zipped_bytes": found.zipped_bytes}
    return found.run.model_dump(mode="json") | sizes | {"latency_ms": found.milliseconds}


def _row(found: "Outcome") -> tuple[str, ...]:
    run, sizes = found.run, (found.file_bytes, found.zipped_bytes)
    return (
        run.id, run.name, f"{found.accuracy:.1f} %", count_text(run.macs),
        *(bytes_text(size) if size else "" for size in sizes),
        f"{found.milliseconds:.3g} ms" if found.milliseconds else "not timed",
    )  # fmt: skip
