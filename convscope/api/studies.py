from collections.abc import Sequence
from pathlib import Path
from typing import Any

from convscope.api.inputs import Data, reference_of
from convscope.api.session import Session, Watch
from convscope.display import Results
from convscope.studies.arms import ArmResult, StudyRequest, arm_results, latest_runs
from convscope.studies.ready_made import Study, find_study, shipped_study, study_names
from convscope.workspace import Run, Workspace


def list_studies() -> dict[str, Study]:
    """The ready-made studies, by name."""
    return {name: shipped_study(name) for name in study_names()}


def run_study(
    study: str | Path,
    data: Data | None = None,
    *,
    seeds: int | Sequence[int] | None = None,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Results[Run]:
    """Trains every arm of a ready-made study or a study file, and returns the runs once they end.

    Data and seeds are the study's own unless given. `options` change the recipe of all arms.
    """
    numbers = range(seeds) if isinstance(seeds, int) else seeds
    workspace = workspace or Workspace()
    reference = None if data is None else reference_of(workspace, data)
    with Session(workspace, ray) as session:
        return session.run(StudyRequest(find_study(study), reference, numbers, options), watch)


def study_results(
    study: str | Path | Sequence[Run], *, workspace: Workspace | None = None
) -> Results[ArmResult]:
    """Each arm's score over seeds, beside the quoted one: of these runs, or a study's latest."""
    workspace = workspace or Workspace()
    if isinstance(study, str | Path):
        study = latest_runs(workspace.runs.all(), find_study(study))
    return Results(arm_results(study, workspace))
