from collections.abc import Sequence

from convscope.api.comparing import compare
from convscope.api.inputs import run_id_of
from convscope.errors import InputError
from convscope.jobs.kinds.train.branches import with_their_branches
from convscope.studies.budget import Choice, best_within, read_limit
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import InMemory


def best_model(
    runs: str | Run | Sequence[str | Run] = (),
    *,
    macs: str | float | None = None,
    params: str | float | None = None,
    latency: str | float | None = None,
    runtime: str = "onnx",
    remeasure: bool = False,
    workspace: Workspace | None = None,
) -> Choice:
    """The model with the best validation score among those within every limit.

    It is one of `runs` or of the models that their branches make; by default, of all that compare
    with the newest run. `latency` is in milliseconds, and whatever is untimed is timed first.
    With `remeasure`, everything is.
    """
    workspace = workspace or Workspace()
    if runtime not in ("onnx", "pytorch"):
        raise InputError(f"The runtime is `onnx` or `pytorch`, not `{runtime}`.")
    given = {"macs": macs, "params": params, runtime: latency}
    limits = {key: read_limit(key, limit) for key, limit in given.items() if limit is not None}
    named = [runs] if isinstance(runs, str | Run | InMemory) else runs
    found = [workspace.runs.get(run_id_of(run)) for run in named]
    candidates = with_their_branches(found, workspace.runs.all())
    cost = "macs" if latency is None else runtime
    entries = compare(candidates, cost=cost, remeasure=remeasure, workspace=workspace)
    return best_within(entries, limits)
