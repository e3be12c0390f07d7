from collections.abc import Sequence
from pathlib import Path
from typing import Any

from convscope.api.training import Watch
from convscope.data.builtin.catalogue import DEFAULT
from convscope.jobs.kinds.search.planning import plan_search
from convscope.jobs.scheduler.queue import Queue
from convscope.search.networks.ready_made import DEFAULT_SPACES
from convscope.studies.searches import Search, find_search, plan_training, read_options, search_runs
from convscope.training.recipe import Recipe, make_recipe
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import Name, find_source


def search_networks(
    model: Name,
    data: str | Path = DEFAULT,
    *,
    spaces: str | Sequence[str] = (),
    marks: str | Sequence[str] = (),
    recipe: str | Recipe = "fast",
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Search:
    """Searches ready-made `spaces` and `marks` such as `conv.kernel=3,5`; with neither, widths.

    The options are `method`, `trials`, `seconds`, `epochs` (of a trial), `max_macs`, `max_params`,
    `max_latency` (in ms), `fill`, `early_stopping`, `tolerance` and `seed`.
    """
    workspace = workspace or Workspace()
    spaces, marks = ([given] if isinstance(given, str) else given for given in (spaces, marks))
    source, chosen = find_source(workspace, model), read_options(**options)
    with Queue(workspace, ray) as queue:
        planned = plan_search(
            workspace, source, workspace.data.resolve(data), make_recipe(recipe), chosen,
            spaces if spaces or marks else DEFAULT_SPACES, marks,
            workers=queue.local if ray is None else None,
        )  # fmt: skip
        (run,) = queue.wait(queue.submit([planned]), watch)
    return find_search(workspace, run.id)


def list_searches(*, workspace: Workspace | None = None) -> list[Search]:
    """The user's searches, newest first, and then the example that ships."""
    workspace = workspace or Workspace()
    return [find_search(workspace, run.id) for run in search_runs(workspace)]


def load_search(search_id: str, *, workspace: Workspace | None = None) -> Search:
    return find_search(workspace or Workspace(), search_id)


def train_trial(
    search: Search | str,
    number: int | None = None,
    *,
    seeds: int = 3,
    epochs: float | None = None,
    with_original: bool = False,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
) -> list[Run]:
    """Trains a trial, by default the best, with the full budget and new seeds."""
    workspace = workspace or Workspace()
    found = find_search(workspace, search) if isinstance(search, str) else search
    planned = plan_training(
        workspace, found, number, seeds, epochs, with_original, local=ray is None
    )
    with Queue(workspace, ray) as queue:
        return queue.wait(queue.submit(planned), watch)
