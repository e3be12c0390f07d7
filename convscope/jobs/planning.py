"""Turns a request into runs, refusing before anything is queued what could not be trained."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import psutil

from convscope.analysis.memory import peak_bytes, training_bytes
from convscope.analysis.summary import summarise
from convscope.data.dataset import Outline
from convscope.errors import InputError
from convscope.model import Blueprint, Source
from convscope.training.recipe import Recipe, make_recipe
from convscope.units import bytes_text
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import BLUEPRINT, START, WEIGHTS

Planned = tuple[Run, dict[str, bytes]]
MAX_RUNS = 1000
MAX_SEED = 2**31
MEMORY_SHARE = 0.8


def plan_study(
    workspace: Workspace,
    sources: Sequence[Source],
    data: str,
    recipe: Recipe,
    seeds: Sequence[int] = (0,),
    *,
    local: bool = True,
) -> list[Planned]:
    """Every network with every seed. All networks get one seed before any gets a second."""
    if not 1 <= len(sources) * len(seeds) <= MAX_RUNS:
        raise InputError(f"Choose networks and seeds that make from 1 to {MAX_RUNS} runs.")
    if not all(0 <= seed < MAX_SEED for seed in seeds):
        raise InputError(f"A seed must be from 0 to {MAX_SEED - 1}.")
    reference = workspace.data.resolve(data)
    outline = workspace.data.outline(reference)
    blueprints = [checked_blueprint(source, outline, recipe, local) for source in sources]
    common = {"data": outline.name, "data_reference": reference, "study": uuid4().hex[:8]}
    return [
        _planned(blueprint, {"name": blueprint.name, "recipe": recipe, "seed": seed, **common})
        for seed in seeds
        for blueprint in blueprints
    ]


def plan_extension(workspace: Workspace, parent: Run, epochs: float) -> Planned:
    """A child that trains on from a finished run's weights. The parent never changes."""
    if parent.status is not Status.FINISHED:
        raise InputError(
            f"Only a finished run can be extended, and `{parent.id}` is {parent.status}."
        )
    kept = {"name", "data", "data_reference", "seed"}
    fields = parent.model_dump(include=kept) | {
        "recipe": make_recipe(parent.recipe, epochs=epochs, seconds=None),
        "parent": parent.id,
        "earlier": (*parent.earlier, parent.recipe.budget),
        "study": uuid4().hex[:8],
    }
    workspace.data.resolve(parent.data_reference)
    run, files = _planned(blueprint_of(workspace, parent), fields)
    return run, files | {START: workspace.runs.path(parent.id, WEIGHTS).read_bytes()}


def checked_blueprint(source: Source, outline: Outline, recipe: Recipe, local: bool) -> Blueprint:
    """The network as the finished run will have it."""
    training = Blueprint.for_data(source, outline, recipe.size)
    final = Blueprint.for_data(source, outline, recipe.test_size or recipe.size)
    training.require_classifier()
    if summarise(training).params == 0:
        raise InputError(f"`{training.name}` has no weights to train.")
    if summarise(final).params != summarise(training).params:
        raise InputError(
            f"The weights of `{final.name}` depend on the image's size, so it cannot be tested at "
            "another. Leave the test size empty, or end the network with global pooling."
        )
    needed, there = training_bytes(training, recipe.batch), psutil.virtual_memory().total
    if local and needed > MEMORY_SHARE * there:
        raise InputError(
            f"Training `{training.name}` would need about {bytes_text(needed)} of memory, and this "
            f"machine has {bytes_text(there)}. Use a smaller batch, image size or network."
        )
    return final


def _planned(blueprint: Blueprint, fields: dict[str, Any]) -> Planned:
    summary = summarise(blueprint)
    run = Run(
        model=blueprint.name,
        structure=blueprint.structure,
        input=blueprint.shape,
        params=summary.params,
        macs=summary.macs,
        peak_bytes=peak_bytes(blueprint),
        **fields,
    )
    return run, {BLUEPRINT: blueprint.model_dump_json().encode()}
