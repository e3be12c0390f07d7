from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from convscope.data.builtin.catalogue import DEFAULT
from convscope.jobs.kinds.train.branches import with_their_branches
from convscope.jobs.kinds.train.planning import plan_extension, plan_study
from convscope.jobs.scheduler.queue import Queue
from convscope.model import Source
from convscope.training.recipe import Recipe, make_recipe
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import Name, find_run, find_source
from convscope.workspace.policies import with_whole_policy

Watch = Callable[[list[Run]], object] | None


def train(
    models: Name | Sequence[Name],
    data: str | Path = DEFAULT,
    *,
    recipe: str | Recipe = "fast",
    seeds: int | Sequence[int] = 1,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> list[Run]:
    """Trains every network with every seed, and returns the runs once they have ended.

    `options` change the recipe, as in `epochs=2.5`. `watch` is shown the runs as they go.
    With the recipe `fine-tune` or `frozen`, a run or a starter's name stands for its weights.
    """
    workspace = workspace or Workspace()
    names = [models] if isinstance(models, Name) else models
    chosen = make_recipe(recipe, **with_whole_policy(workspace, options))
    starts = [_start_of(workspace, name, chosen) for name in names]
    reference = workspace.data.resolve(data)
    numbers = range(seeds) if isinstance(seeds, int) else seeds
    with Queue(workspace, ray) as queue:
        if ray is None:
            queue.local.warm_up()  # it imports PyTorch while the study is planned
        planned = plan_study(workspace, starts, reference, chosen, numbers, local=ray is None)
        ended = queue.wait(queue.submit(planned), watch)
    return with_their_branches(ended, workspace.runs.all())


def _start_of(workspace: Workspace, name: Name, recipe: Recipe) -> Source | Run:
    run = find_run(workspace, name) if recipe.transfer != "auto" else None
    return run or find_source(workspace, name)


def resume(
    run_ids: str | Sequence[str],
    *,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
) -> list[Run]:
    """Goes on with stopped, interrupted or failed runs from their checkpoints."""
    ids = [run_ids] if isinstance(run_ids, str) else run_ids
    with Queue(workspace or Workspace(), ray) as queue:
        ended = queue.wait([queue.resume(run_id) for run_id in ids], watch)
    return with_their_branches(ended, queue.workspace.runs.all())


def extend(
    run_id: str,
    epochs: float,
    *,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
) -> Run:
    """Trains a finished run further, and returns the new run."""
    workspace = workspace or Workspace()
    planned = plan_extension(workspace, workspace.runs.get(run_id), epochs)
    with Queue(workspace, ray) as queue:
        return queue.wait(queue.submit([planned]), watch)[0]
