"""Turns a request for a search into a run, or refuses it before any work."""

from collections.abc import Sequence
from functools import partial

from convscope.architecture import Architecture
from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import Planned, plan_study
from convscope.jobs.timing import time_quietly
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint, Source
from convscope.search.networks.limits import find_start
from convscope.search.networks.settings import Options, Settings
from convscope.search.networks.space import Space
from convscope.training.recipe import Recipe, make_recipe
from convscope.workspace import Workspace
from convscope.workspace.run import BLUEPRINT, Kind

TRIAL_SHARE = 0.2  # of the recipe's budget, unless a trial is given its own
LARGEST_GRID = 100_000


def searchable(source: Source) -> Architecture:
    if not isinstance(source, Architecture):
        raise InputError(
            f"`{source}` comes from a library, so it has no blocks to mark. "
            "Choose a network from the gallery or the builder."
        )
    if not source.detects:
        Blueprint.of(source).require_classifier()
    return source


def plan_search(
    workspace: Workspace,
    source: Source,
    data: str,
    recipe: Recipe,
    options: Options,
    spaces: Sequence[str] = (),
    marks: Sequence[str] = (),
    *,
    workers: LocalWorkers | None = None,
) -> Planned:
    """`recipe` is the one for training properly. Without local `workers` it is for a cluster."""
    if options.fill and not options.max_macs:
        raise InputError("Candidates can be scaled only to a limit on MACs. Set one.")
    ((run, files),) = plan_study(
        workspace, [searchable(source)], data, recipe, [options.seed], local=workers is not None
    )
    fitted = searchable(Blueprint.model_validate_json(files[BLUEPRINT]).source)
    space = Space.of(fitted, spaces, marks)
    if space.size < 2:
        raise InputError(
            f"Nothing in `{fitted.name}` is marked with two values or more. "
            "Choose another ready-made space, or add a mark."
        )
    if options.method == "grid" and space.size > LARGEST_GRID:
        raise InputError(
            f"This grid has {space.size:,} points, past the limit of {LARGEST_GRID:,}. "
            "Mark fewer values, or choose another method."
        )
    timer = partial(_latency, workspace, workers) if workers else None
    settings = Settings(
        options=options, network=fitted.as_data(), marks=space.marks,
        start=find_start(space, options, timer), full_recipe=run.recipe,
    )  # fmt: skip
    fields = {
        "kind": Kind.SEARCH,
        "name": f"{options.method.capitalize()} search of {fitted.name}",
        "recipe": _trial_recipe(run.recipe, options),
        "settings": settings.model_dump(mode="json"),
    }
    return run.model_copy(update=fields), files


def _trial_recipe(full: Recipe, options: Options) -> Recipe:
    if full.seconds and not options.epochs:
        return make_recipe(full, seconds=TRIAL_SHARE * full.seconds)
    return make_recipe(full, epochs=options.epochs or TRIAL_SHARE * full.epochs, seconds=None)


def _latency(workspace: Workspace, workers: LocalWorkers, net: Architecture) -> float:
    timing = time_quietly(workspace, workers, Blueprint.of(net), with_onnx=False).pytorch
    assert timing is not None
    return timing.median_ms
