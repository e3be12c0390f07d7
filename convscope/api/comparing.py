from collections.abc import Sequence
from pathlib import Path

from convscope.api.inputs import run_id_of
from convscope.api.networks import load_architecture
from convscope.api.session import Session, Watch
from convscope.architecture import Architecture
from convscope.display import Results
from convscope.errors import InputError, suggestion
from convscope.files import write_atomically
from convscope.jobs.timing import BusyMachine
from convscope.studies.comparison import (
    Entry,
    Groups,
    by_conditions,
    entries_of,
    is_scored,
    related_conditions,
)
from convscope.studies.controls import ControlRequest, control_runs, missing_controls
from convscope.studies.costs import COSTS
from convscope.studies.ready_made import require_metric
from convscope.studies.report import comparison_file, require_suffix
from convscope.studies.variants import apply_rules
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.added import evaluations_of, find_added
from convscope.workspace.lookup import Name, require_finished
from convscope.workspace.run import Kind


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
    remeasure: bool = False,
    controls: bool = False,
    watch: Watch = None,
    workspace: Workspace | None = None,
) -> Results[Entry]:
    """Groups finished runs over seeds: those given, or all that compare with the newest.

    Against a latency, whatever has not been timed on this machine is timed first, and with
    `remeasure` everything is. `out` is a `.csv`, `.tex`, `.svg` or `.html` file to write.
    `map_kind` ranks detectors. With `controls`, the fair controls of compressed runs join them,
    and those that are missing are trained first.
    """
    workspace = workspace or Workspace()
    if cost not in COSTS:
        raise InputError(f"There is no cost `{cost}`.{suggestion(cost, COSTS)}")
    require_metric(map_kind)
    if out:
        require_suffix(Path(out).suffix.lower())
    groups = _groups(workspace, runs)
    if controls:
        groups = _with_controls(workspace, groups, watch)
    due = [e for e in entries_of(groups, workspace) if remeasure or COSTS[cost].is_due(e)]
    _measure(workspace, due, needs_times=remeasure or bool(COSTS[cost].runtime))
    entries = entries_of(groups, workspace, map_kind)
    if out:
        path = Path(out)
        content = comparison_file(workspace, entries, COSTS[cost], path.suffix.lower())
        write_atomically(path, content)
    return Results(entries, cost=cost)


def _groups(workspace: Workspace, runs: Sequence[str | Run]) -> Groups:
    named = [_named(workspace, run_id_of(run)) for run in runs]
    chosen = [scored for run in named for scored in _scored(workspace, run, named)]
    for run in chosen:
        if run.status is Status.FINISHED and not is_scored(run):
            raise InputError(f"The run `{run.id}` has no scores, since its record was lost.")
    groups = by_conditions(chosen or workspace.runs.all())
    if not groups:
        raise InputError("None of these runs has finished.")
    labels = groups if chosen else related_conditions(groups, next(iter(groups)))
    return {label: groups[label] for label in labels}


def _named(workspace: Workspace, name: str) -> Run:
    return find_added(workspace, name) or workspace.runs.get(name)


def _scored(workspace: Workspace, run: Run, beside: Sequence[Run]) -> list[Run]:
    """An added model stands for its evaluations: on the others' data, or else all of them."""
    if run.kind is not Kind.ADDED:
        return [run]
    wanted = {other.fingerprint: other.data for other in beside if other.fingerprint}
    found = [
        one for one in evaluations_of(workspace, run) if not wanted or one.fingerprint in wanted
    ]
    if not found:
        data = next(iter(wanted.values()), "DATA")
        raise InputError(
            f"`{run.id}` has not been scored on those test images. Evaluate it first, on data with "
            f"just its classes: convscope evaluate {run.id} --data {data}"
        )
    return found


def _with_controls(workspace: Workspace, groups: Groups, watch: Watch) -> Groups:
    runs = [run for group in groups.values() for run in group]
    if missing_controls(runs, workspace.runs.all()):
        with Session(workspace) as session:
            for run in session.run(ControlRequest(runs), watch):
                require_finished(run)
    return by_conditions([*runs, *control_runs(runs, workspace.runs.all())])


def _measure(workspace: Workspace, entries: Sequence[Entry], *, needs_times: bool) -> None:
    """Times each structure once. A file's size is found even if the timing is disturbed."""
    if not entries:
        return
    with Session(workspace) as session:
        for run in {entry.run.structure: entry.run for entry in entries}.values():
            try:
                session.measure_latency(run)
            except BusyMachine:
                if needs_times or run.structure not in session.known_latencies():
                    raise
