from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from convscope.api.networks import load_architecture
from convscope.architecture import Architecture
from convscope.errors import InputError, suggestion
from convscope.files import write_atomically
from convscope.jobs.timing import known_latencies, measure_latency
from convscope.jobs.workers.local import LocalWorkers
from convscope.studies.comparison import Entry, by_conditions, entries_of
from convscope.studies.costs import COSTS
from convscope.studies.report import comparison_file
from convscope.studies.variants import apply_rules
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import Name
from convscope.workspace.run import MEASURES


def make_variants(
    models: Name | Sequence[Name], rules: Sequence[str], *, workspace: Workspace | None = None
) -> list[Architecture]:
    """Each network, followed by the variants that the rules make of it."""
    names = [models] if isinstance(models, Name) else models
    networks = (load_architecture(name, workspace=workspace) for name in names)
    return [variant for network in networks for variant in apply_rules(network, rules)]


def compare(
    runs: Sequence[str | Run] = (),
    *,
    cost: str = "flops",
    map_kind: str = "map50",
    out: str | Path | None = None,
    workspace: Workspace | None = None,
) -> list[Entry]:
    """Finished runs grouped over seeds: those given, or all that compare with the newest.

    Against a latency, whatever has not been timed on this machine is timed first. `out` is a
    `.csv`, `.tex`, `.svg` or `.html` file to write. `map_kind` ranks detectors.
    """
    workspace = workspace or Workspace()
    if cost not in COSTS:
        raise InputError(f"There is no cost `{cost}`.{suggestion(cost, COSTS)}")
    if map_kind not in (kinds := MEASURES["detection"]):
        raise InputError(f"There is no measure `{map_kind}`. Use {', '.join(kinds)}.")
    chosen = [workspace.runs.get(run if isinstance(run, str) else run.id) for run in runs]
    groups = by_conditions(chosen or workspace.runs.all())
    if not groups:
        raise InputError("None of these runs has finished.")
    if not chosen:
        groups = dict([next(iter(groups.items()))])
    if COSTS[cost].is_measured:
        with closing(LocalWorkers()) as workers:
            for entry in entries_of(groups, known_latencies(workspace)):
                if not entry.is_timed:
                    measure_latency(workspace, workers, entry.run)
    entries = entries_of(groups, known_latencies(workspace), map_kind)
    if out:
        path = Path(out)
        write_atomically(
            path, comparison_file(workspace, entries, COSTS[cost], path.suffix.lower())
        )
    return entries
