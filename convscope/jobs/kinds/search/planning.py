"""Turns a request for a search into a run, or refuses it before any work."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from convscope.architecture import Architecture
from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import draft_runs
from convscope.jobs.planning import Planned
from convscope.jobs.timing import time_quietly
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint
from convscope.recipe import Recipe
from convscope.search.networks.limits import find_start
from convscope.search.networks.settings import Options, Settings
from convscope.search.networks.space import Space
from convscope.sources import Source
from convscope.tasks import task_of
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, find_source
from convscope.workspace.run import Kind

TRIAL_SHARE = 0.2  # of the recipe's budget, unless a trial is given its own
LARGEST_GRID = 100_000


@dataclass(frozen=True)
class SearchRequest:
    """Searches the ready-made `spaces` and the `marks` of a network."""

    model: Name
    data: str | Path
    recipe: Recipe  # the one for training properly
    options: Options
    spaces: Sequence[str] = ()
    marks: Sequence[str] = ()

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        options = self.options
        if options.fill and not options.max_macs:
            raise InputError("Candidates can be scaled only to a limit on MACs. Set one.")
        network = searchable(find_source(workspace, self.model))
        (draft,) = draft_runs(workspace, [network], self.data, self.recipe)
        fitted = draft.blueprint.source.require_architecture()
        space = Space.of(fitted, self.spaces, self.marks)
        _require_size(space, options)
        timer = partial(_latency, workspace, workers) if workers else None
        settings = Settings(
            options=options,
            network=space.as_stored(),
            marks=space.marks,
            start=find_start(space, options, timer),
            full_recipe=draft.recipe,
        )
        name = f"{options.method.capitalize()} search of {fitted.name}"
        recipe = _trial_recipe(draft.recipe, options)
        return [draft.planned(options.seed, settings, kind=Kind.SEARCH, name=name, recipe=recipe)]


def searchable(source: Source) -> Architecture:
    if source.architecture is None:
        raise InputError(
            f"`{source.name}` comes from a library, so it has no blocks to mark. "
            "Choose a network from the gallery or the builder."
        )
    blueprint = Blueprint.of(source)
    task_of(blueprint).require_outputs(blueprint)
    return source.architecture


def _require_size(space: Space, options: Options) -> None:
    if space.size < 2:
        raise InputError(
            f"Nothing in `{space.network.name}` is marked with two values or more. "
            "Choose another ready-made space, or add a mark."
        )
    if options.method == "grid" and space.size > LARGEST_GRID:
        raise InputError(
            f"This grid has {space.size:,} points, past the limit of {LARGEST_GRID:,}. "
            "Mark fewer values, or choose another method."
        )


def _trial_recipe(full: Recipe, options: Options) -> Recipe:
    if full.seconds and not options.epochs:
        return full.model_copy(update={"seconds": TRIAL_SHARE * full.seconds})
    epochs = options.epochs or TRIAL_SHARE * full.epochs
    return full.model_copy(update={"epochs": epochs, "seconds": None})


def _latency(workspace: Workspace, workers: LocalWorkers, net: Architecture) -> float:
    timing = time_quietly(workspace, workers, Blueprint.of(net), with_onnx=False).pytorch
    assert timing is not None
    return timing.median_ms
