from collections.abc import Sequence
from typing import Any

from convscope.api.inputs import Data, reference_of
from convscope.api.session import Session, Watch
from convscope.data.builtin.catalogue import DEFAULT
from convscope.display import Results
from convscope.jobs.kinds.search.planning import SearchRequest
from convscope.recipe import Recipe, make_recipe
from convscope.search.networks.ready_made import DEFAULT_SPACES
from convscope.studies.searches import Search, TrialRequest, find_search, read_options, search_runs
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import Name


def search_networks(
    model: Name,
    data: Data = DEFAULT,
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
    spaces = spaces if spaces or marks else DEFAULT_SPACES
    reference = reference_of(workspace, data)
    request = SearchRequest(
        model, reference, make_recipe(recipe), read_options(**options), spaces, marks
    )
    with Session(workspace, ray) as session:
        (run,) = session.run(request, watch)
    return find_search(workspace, run.id)


def list_searches(*, workspace: Workspace | None = None) -> Results[Search]:
    """The user's searches, newest first, and then the example that ships."""
    workspace = workspace or Workspace()
    return Results(find_search(workspace, run.id) for run in search_runs(workspace))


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
) -> Results[Run]:
    """Trains a trial, by default the best, with the full budget and new seeds."""
    workspace = workspace or Workspace()
    found = find_search(workspace, search) if isinstance(search, str) else search
    with Session(workspace, ray) as session:
        return session.run(TrialRequest(found, number, seeds, epochs, with_original), watch)
