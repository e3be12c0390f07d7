from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import convscope
from convscope.commands import Commands, Result, printable, table
from convscope.commands.train import add_ray, outcome
from convscope.terminal import show_progress
from convscope.units import bytes_text, count_text

if TYPE_CHECKING:
    from convscope.studies.compression import Outcome


def register(commands: Commands) -> None:
    parser = commands.add("compress", compress)
    parser.add_argument("run", metavar="RUN", help="a finished run's id, or a starter's name")
    parser.add_argument("--student", metavar="MODEL", help="distil into this network or run")
    parser.add_argument("--data", help="where the run's images are, if not in the workspace")
    parser.add_argument("--seed", type=int, metavar="N", help="by default the parent's")
    add_ray(parser)
    parser.add_late_flags = _add_method_flags


def _add_method_flags(parser: ArgumentParser, arguments: Sequence[str]) -> None:
    from convscope.jobs.workers import spare

    if {"-h", "--help", "--ray"}.isdisjoint(arguments):
        spare.start_early()  # the methods import PyTorch, and the worker can do so meanwhile

    from convscope.compress.options import OPTIONS

    group = parser.add_argument_group("methods, in the order in which they are applied")
    for option in OPTIONS.values():
        value: dict[str, Any] = {"type": option.kind, "metavar": option.help.metavar or None}
        if option.kind is bool:
            value = {"action": "store_true"}
        about = option.help.text.replace("%", "%%")
        group.add_argument(option.flag, default=SUPPRESS, help=about, **value)


def compress(options: Namespace) -> Result:
    """Make a smaller model of a run. By default: prune channels, recover, and convert to INT8."""
    from convscope.compress.options import OPTIONS
    from convscope.studies.compression import origin, parent_among, training_text
    from convscope.studies.controls import missing_controls

    names = (*OPTIONS, "student", "data", "seed", "ray")
    given = {name: getattr(options, name) for name in names if name in options}
    run = convscope.compress_run(options.run, watch=show_progress, **given)
    if run.status != "finished":
        ended = outcome([run])
        return Result({"run": ended.value[0]}, ended.text, ended.failure)
    known = convscope.list_runs()
    family = convscope.compression_results(origin({each.id: each for each in known}, run))
    child = next(each for each in family if each.run.id == run.id)
    original = family[0]
    parent = parent_among(family, child) or child
    value = {"parent": _record(parent), "run": _record(child)} | _gains(child, parent)
    shown = [parent, child]
    lines = [f"Against its parent: {child.against(parent)}."]
    if original is not parent:
        value["original"] = {"run": _record(original)} | _gains(child, original)
        shown.insert(0, original)
        lines.append(f"Against the original: {child.against(original)}.")
    lines += filter(None, (training_text(convscope.Workspace(), run), run.note))
    if missing_controls([run], known):
        lines.append(f"Train that control with `convscope compare {run.id} --controls`.")
    score = f"test {run.measure}"
    header = ("id", "name", score, "MACs", "ONNX file", "zipped", "latency", "training")
    text = "\n".join([table(header, map(_row, shown)), "", *map(printable, lines)])
    return Result(value, text)


def _gains(child: "Outcome", other: "Outcome") -> dict[str, object]:
    return {
        "accuracy_change": (child.accuracy - other.accuracy) / 100,
        "smaller": child.smaller_than(other),
        "smaller_zipped": child.zips_smaller_than(other),
        "faster": child.faster_than(other),
        "same_budget": child.run.budget == other.run.budget,
    }


def _record(found: "Outcome") -> dict[str, object]:
    return found.run.model_dump(mode="json") | {
        "budget": found.run.budget,
        "file_bytes": found.file_bytes,
        "zipped_bytes": found.zipped_bytes,
        "latency_ms": found.milliseconds,
    }


def _row(found: "Outcome") -> tuple[str, ...]:
    return (
        found.run.id,
        found.run.name,
        f"{found.accuracy:.1f} %",
        count_text(found.run.macs),
        *(bytes_text(size) if size else "" for size in (found.file_bytes, found.zipped_bytes)),
        f"{found.milliseconds:.3g} ms" if found.milliseconds else "not timed",
        found.run.budget,
    )
