from contextlib import suppress
from pathlib import Path
from typing import Any

from convscope.api.evaluating import evaluate
from convscope.api.inputs import Data, described, opened, reference_of
from convscope.api.session import Session, Watch
from convscope.compress.options import make_compression
from convscope.display import Results
from convscope.errors import InputError
from convscope.jobs.kinds.compress.planning import CompressRequest
from convscope.studies.compression import Outcome, descendants, outcomes
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.added import evaluations_of
from convscope.workspace.evaluated import keep_evaluation
from convscope.workspace.lookup import Name, require_run
from convscope.workspace.run import Kind


def compress_run(
    run: Name,
    *,
    student: Name | None = None,
    data: Data | None = None,
    seed: int | None = None,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Run:
    """Makes a smaller model of a finished run, as a new run, and times both if nothing trains.

    `options` are the fields of `Compression`, as in `channels=0.5, int8=True`. With a `student`,
    a network or a run, that is what learns from `run`. An added model is first evaluated on `data`.
    """
    workspace = workspace or Workspace()
    asked = make_compression(**options | ({} if student is None else {"distil": True}))
    given = None if data is None else opened(data)
    reference = None if given is None else reference_of(workspace, given)
    parent = _with_data(workspace, require_run(workspace, described(run, given)), reference)
    learner = None if student is None else described(student, given)
    with Session(workspace, ray) as session:
        (child,) = session.run(CompressRequest(parent, asked, learner, reference, seed), watch)
        if child.status is Status.FINISHED:
            for each in (parent, child):  # both now, so that the machine is in one state
                with suppress(InputError):  # the run is made; its figures can be measured later
                    session.measure_latency(each)
        return child


def compression_results(run: Name, *, workspace: Workspace | None = None) -> Results[Outcome]:
    """What has been measured of a run, and then of each that was compressed from it."""
    workspace = workspace or Workspace()
    parent = _with_data(workspace, require_run(workspace, run), None)
    return Results(outcomes(workspace, [parent, *descendants(workspace.runs.all(), parent)]))


def _with_data(workspace: Workspace, run: Run, data: str | Path | None) -> Run:
    """An added model's evaluation on `data`, or else its latest. Any other run has its own data."""
    if run.kind is not Kind.ADDED:
        return run
    if data is None:
        evaluated = next(iter(evaluations_of(workspace, run)), None)
    else:
        evaluation = evaluate(run, data, split="test", workspace=workspace)
        evaluated = keep_evaluation(workspace, run, workspace.data.resolve(data), evaluation)
    if evaluated is None:
        raise InputError(
            f"`{run.id}` was trained elsewhere, and compressing needs images. Give `--data` with "
            "just its classes, or fine-tune it and compress that run."
        )
    return evaluated
