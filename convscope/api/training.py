from collections.abc import Sequence
from typing import Any

from convscope.api.inputs import Data, described, opened, reference_of
from convscope.api.session import Session, Watch
from convscope.data.builtin.catalogue import DEFAULT
from convscope.display import Results
from convscope.jobs.kinds.train.planning import ExtendRequest, TrainRequest
from convscope.recipe import Recipe, make_recipe
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import Name
from convscope.workspace.policies import with_whole_policy


def train(
    models: Name | Sequence[Name],
    data: Data = DEFAULT,
    *,
    recipe: str | Recipe = "fast",
    seeds: int | Sequence[int] = 1,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Results[Run]:
    """Trains every network with every seed, and returns the runs once they have ended.

    `options` change the recipe, as in `epochs=2.5`. `watch` is shown the runs as they go.
    With the recipe `fine-tune` or `frozen`, a run or a starter's name stands for its weights.
    """
    workspace = workspace or Workspace()
    names = [models] if isinstance(models, Name) else models
    chosen = make_recipe(recipe, **with_whole_policy(workspace, options))
    numbers = range(seeds) if isinstance(seeds, int) else seeds
    given = opened(data)
    starts = [described(name, given) for name in names]
    request = TrainRequest(starts, reference_of(workspace, given), chosen, numbers)
    with Session(workspace, ray) as session:
        return session.run(request, watch)


def resume(
    run_ids: str | Sequence[str],
    *,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
) -> Results[Run]:
    """Goes on with stopped, interrupted or failed runs from their checkpoints."""
    ids = [run_ids] if isinstance(run_ids, str) else run_ids
    with Session(workspace, ray) as session:
        return session.wait([session.resume(run_id) for run_id in ids], watch)


def extend(
    run_id: str,
    epochs: float,
    *,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
) -> Run:
    """Trains a finished run further, and returns the new run."""
    with Session(workspace, ray) as session:
        return session.run(ExtendRequest(run_id, epochs), watch)[0]
