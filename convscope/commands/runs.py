from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, table
from convscope.units import count_text, seconds_text

if TYPE_CHECKING:
    from convscope.workspace import Run


def register(commands: Commands) -> None:
    commands.add("runs", runs)
    for name, handler in (("stop", stop), ("delete", delete)):
        commands.add(name, handler).add_argument("runs", nargs="+", metavar="RUN")
    parser = commands.add("rename", rename)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("name", metavar="NAME")


def runs(options: Namespace) -> Result:
    """List the runs, newest first."""
    return listing(convscope.list_runs())


def stop(options: Namespace) -> Result:
    """Stop runs, whichever process trains them. They can be resumed."""
    store = convscope.Workspace().runs
    for run in [store.get(run_id) for run_id in options.runs]:
        store.stop(run.id)
    return Result(options.runs, f"Asked {', '.join(options.runs)} to stop")


def delete(options: Namespace) -> Result:
    """Delete runs and their weights."""
    store = convscope.Workspace().runs
    for run in [store.get(run_id) for run_id in dict.fromkeys(options.runs)]:
        store.delete(run.id)
    return Result(options.runs, f"Deleted {', '.join(options.runs)}")


def rename(options: Namespace) -> Result:
    """Give a run another name."""
    store = convscope.Workspace().runs
    store.rename(options.run, options.name)
    return listing([store.get(options.run)])


def listing(found: Sequence["Run"], failure: str = "") -> Result:
    rows = [
        (
            run.id,
            run.name,
            run.data,
            run.seed,
            run.status,
            count_text(run.macs),
            "" if run.test_score is None else f"{100 * run.test_score:.1f} % {run.measure}",
            "" if run.train_seconds is None else seconds_text(run.train_seconds),
        )
        for run in found
    ]
    header = ("id", "name", "data", "seed", "status", "MACs", "test", "training")
    return Result([run.model_dump(mode="json") for run in found], table(header, rows), failure)
