"""Turns a request into runs, refusing before anything is queued what could not be trained."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import uuid4

import psutil

from convscope.analysis.memory import peak_bytes, training_bytes
from convscope.analysis.summary import summarise
from convscope.architecture import Architecture
from convscope.data.dataset import Outline
from convscope.errors import InputError
from convscope.jobs.kinds.train.initial_weights import (
    inherited_weights,
    require_size,
    transfer_recipe,
)
from convscope.model import Blueprint, Source, Task
from convscope.training.adaptation import Amount, for_detection, for_scratch
from convscope.training.loop import batch_size
from convscope.training.recipe import Recipe, make_recipe
from convscope.units import bytes_text
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import blueprint_of, require_finished
from convscope.workspace.run import BLUEPRINT, START, WEIGHTS

Planned = tuple[Run, dict[str, bytes]]
MAX_RUNS = 1000
MAX_SEED = 2**31
MEMORY_SHARE = 0.8


def plan_study(
    workspace: Workspace,
    sources: Sequence[Source | Run],
    data: str,
    recipe: Recipe,
    seeds: Sequence[int] = (0,),
    *,
    local: bool = True,
) -> list[Planned]:
    """Every network with every seed. All networks get one seed before any gets a second.

    A finished run as a source means starting from its weights. Each run's recipe has the options
    that the user left alone filled in, to suit the data.
    """
    if not 1 <= len(sources) * len(seeds) <= MAX_RUNS:
        raise InputError(f"Choose networks and seeds that make from 1 to {MAX_RUNS} runs.")
    if not all(0 <= seed < MAX_SEED for seed in seeds):
        raise InputError(f"A seed must be from 0 to {MAX_SEED - 1}.")
    task = common_task(sources)
    reference = workspace.data.for_task(workspace.data.resolve(data), task)
    outline = workspace.data.outline(reference)
    amount = Amount.of(workspace.data.counts(reference), outline)
    # Networks that learn from scratch share one size, so that they can be compared.
    own_side = max((max(s.input[1:]) for s in sources if isinstance(s, Architecture)), default=0)
    common = {"data": outline.name, "data_reference": reference, "study": uuid4().hex[:8]}
    starts = []
    for source in sources:
        fields: dict[str, Any] = {}
        files: dict[str, bytes] = {}
        start: Source | Blueprint
        if isinstance(source, Architecture):
            _require_no_transfer(start := source, recipe)
            own = (for_detection if source.detects else for_scratch)(recipe, amount, own_side)
        elif isinstance(source, str):
            own = transfer_recipe(
                recipe, Blueprint.of(start := source), outline, amount, is_run=False
            )
        else:
            start, own, fields, files = _from_run(workspace, source, recipe, outline, amount)
        blueprint = checked_blueprint(start, outline, own, local, amount.training_images)
        starts.append((blueprint, {"name": blueprint.name, "recipe": own} | fields, files))
    return [
        planned_run(blueprint, fields | common | {"seed": seed}, files)
        for seed in seeds
        for blueprint, fields, files in starts
    ]


def common_task(sources: Sequence[Source | Run]) -> Task:
    def detects(source: Source | Run) -> bool:
        if isinstance(source, Run):
            return source.task == "detection"
        return isinstance(source, Architecture) and source.detects

    if len(set(map(detects, sources))) > 1:
        raise InputError("Detectors and classifiers learn from different data. Train them apart.")
    return "detection" if detects(sources[0]) else "classification"


def _require_no_transfer(architecture: Architecture, recipe: Recipe) -> None:
    if recipe.transfer != "auto":
        raise InputError(
            f"`{architecture.name}` has no trained weights to transfer. Start from a finished run "
            "or from a library network such as `timm:resnet18`, or choose another recipe."
        )


def _from_run(
    workspace: Workspace, parent: Run, recipe: Recipe, outline: Outline, amount: Amount
) -> tuple[Blueprint, Recipe, dict[str, Any], dict[str, bytes]]:
    require_finished(parent := workspace.runs.get(parent.id))
    trained = blueprint_of(workspace, parent)
    trained.require_trainable()
    if trained.task == "detection":
        own = for_detection(recipe, amount, max(trained.shape[1:]))
    else:
        own = transfer_recipe(recipe, trained, outline, amount, is_run=True)
    child = trained.refitted(outline, own.size)
    weights = inherited_weights(
        trained, workspace.runs.path(parent.id, WEIGHTS).read_bytes(), child
    )
    fields = {"parent": parent.id, "earlier": (f"{parent.budget} on {parent.data}",)}
    return trained, own, fields, {START: weights}


def plan_extension(workspace: Workspace, parent: Run, epochs: float) -> Planned:
    """A child that trains on from a finished run's weights. The parent never changes."""
    require_finished(parent)
    (blueprint := blueprint_of(workspace, parent)).require_trainable()
    kept = {"name", "data", "data_reference", "seed"}
    fields = parent.model_dump(include=kept) | {
        "recipe": make_recipe(parent.recipe, epochs=epochs, seconds=None),
        "parent": parent.id,
        "earlier": (*parent.earlier, parent.recipe.budget),
        "study": uuid4().hex[:8],
    }
    workspace.data.resolve(parent.data_reference)
    weights = workspace.runs.path(parent.id, WEIGHTS).read_bytes()
    return planned_run(blueprint, fields, {START: weights})


def checked_blueprint(
    source: Source | Blueprint,
    outline: Outline,
    recipe: Recipe,
    local: bool,
    images: int | None = None,
) -> Blueprint:
    """The network as the finished run will have it."""
    fitted = (
        source.refitted if isinstance(source, Blueprint) else partial(Blueprint.for_data, source)
    )
    training, final = fitted(outline, recipe.size), fitted(outline, recipe.test_size or recipe.size)
    require_size(final)
    if training.task == "classification":
        training.require_classifier()
        if recipe.mosaic:
            raise InputError("A mosaic of four images has no one class. Set `mosaic` to 0.")
    elif isinstance(final.source, Architecture) and len(final.source.heads) > 1:
        raise InputError(f"`{final.name}` has several outputs, and a detector must have one.")
    if summarise(training).params == 0:
        raise InputError(f"`{training.name}` has no weights to train.")
    if summarise(final).params != summarise(training).params:
        raise InputError(
            f"The weights of `{final.name}` depend on the image's size, so it cannot be tested at "
            "another. Leave the test size empty, or end the network with global pooling."
        )
    batch = batch_size(recipe, images) if images else recipe.batch
    needed, there = training_bytes(training, batch), psutil.virtual_memory().total
    if local and needed > MEMORY_SHARE * there:
        raise InputError(
            f"Training `{training.name}` would need about {bytes_text(needed)} of memory, and this "
            f"machine has {bytes_text(there)}. Use a smaller batch, image size or network."
        )
    return final


def planned_run(blueprint: Blueprint, fields: dict[str, Any], files: dict[str, bytes]) -> Planned:
    summary = summarise(blueprint)
    run = Run(
        model=blueprint.name,
        structure=blueprint.structure,
        input=blueprint.shape,
        task=blueprint.task,
        params=summary.params,
        macs=summary.macs,
        peak_bytes=peak_bytes(blueprint),
        **fields,
    )
    return run, files | {BLUEPRINT: blueprint.model_dump_json().encode()}
