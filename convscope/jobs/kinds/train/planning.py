"""Turns a request to train into runs, refusing beforehand what could not be trained."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from convscope.analysis.calls import takes_size
from convscope.analysis.summary import summarise
from convscope.data.dataset import Outline
from convscope.errors import InputError
from convscope.jobs.kinds.train.initial_weights import inherited_weights
from convscope.jobs.planning import (
    Content,
    Planned,
    TrainingData,
    new_study,
    planned_run,
    require_seed,
)
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint, SourceLike
from convscope.recipe import ELSEWHERE, Recipe, make_recipe
from convscope.sources import Source, as_source
from convscope.tasks import task_infos, task_named, task_of
from convscope.tasks.recipe_defaults import Setting
from convscope.units import shape_text
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import (
    Start,
    blueprint_of,
    find_start,
    require_data,
    require_finished,
)
from convscope.workspace.run import START, WEIGHTS

MAX_RUNS = 1000


@dataclass(frozen=True)
class TrainRequest:
    """Trains every network with every seed."""

    models: Sequence[Start]
    data: str | Path
    recipe: Recipe
    seeds: Sequence[int] = (0,)

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        starts = [find_start(workspace, name, self.recipe) for name in self.models]
        return plan_study(workspace, starts, self.data, self.recipe, self.seeds)


@dataclass(frozen=True)
class ExtendRequest:
    """Trains a finished run further on its own images, as a new run."""

    run: str | Run
    epochs: float

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        parent = workspace.runs.get(self.run if isinstance(self.run, str) else self.run.id)
        require_finished(parent)
        blueprint = blueprint_of(workspace, parent)
        blueprint.require_trainable()
        if parent.recipe.name == ELSEWHERE:
            raise InputError(
                f"`{parent.name}` was trained elsewhere, so it has no recipe to go on with. "
                "Fine-tune it on a data set instead."
            )
        data = TrainingData.find(workspace, require_data(workspace, parent), parent.task)
        recipe = continued_recipe(parent.recipe, epochs=self.epochs)
        fields = data.run_fields | {
            "name": parent.name,
            "seed": parent.seed,
            "recipe": data.resolve(recipe, trained=True),
            "parent": parent.id,
            "earlier": (*parent.earlier, parent.recipe.budget),
            "study": new_study(),
            "fingerprint": parent.fingerprint,
            "test_images": parent.test_images,  # so that both are scored on the same images
        }
        weights = partial(workspace.runs.require, parent.id, WEIGHTS)
        return [planned_run(blueprint, fields, {START: weights})]


@dataclass(frozen=True)
class Draft:
    """A network that is fitted to the data, with its resolved recipe. It lacks only a seed."""

    blueprint: Blueprint
    recipe: Recipe
    fields: dict[str, Any]
    files: dict[str, Content] = field(default_factory=dict)

    def planned(self, seed: int, settings: BaseModel | None = None, **fields: Any) -> Planned:
        require_seed(seed)
        own = {"name": self.blueprint.name, "recipe": self.recipe, "study": new_study()}
        merged = own | self.fields | fields | {"seed": seed}
        return planned_run(self.blueprint, merged, self.files, settings)


def plan_study(
    workspace: Workspace,
    starts: Sequence[SourceLike | Run],
    data: str | Path,
    recipe: Recipe,
    seeds: Sequence[int] = (0,),
) -> list[Planned]:
    """Every network with every seed. All networks get one seed before any gets a second."""
    require_run_count(len(starts) * len(seeds))
    drafts = draft_runs(workspace, starts, data, recipe)
    study = new_study()
    return [draft.planned(seed, study=study) for seed in seeds for draft in drafts]


def require_run_count(count: int) -> None:
    if not 1 <= count <= MAX_RUNS:
        raise InputError(f"Choose networks and seeds that make from 1 to {MAX_RUNS} runs.")


def draft_runs(
    workspace: Workspace, starts: Sequence[SourceLike | Run], data: str | Path, recipe: Recipe
) -> list[Draft]:
    """Fits each network to the data. A finished run means starting from its weights."""
    found = [start if isinstance(start, Run) else as_source(start) for start in starts]
    if len({start.task for start in found}) > 1:
        raise InputError("Detectors and classifiers learn from different data. Train them apart.")
    images = TrainingData.find(workspace, data, found[0].task)
    # Networks that learn from scratch share one size, so that they can be compared.
    untrained = (start for start in found if isinstance(start, Source) and not start.has_weights)
    side = max((max(source.preprocessing.shape[1:]) for source in untrained), default=0)
    return [
        _from_run(workspace, start, images, recipe)
        if isinstance(start, Run)
        else _from_source(start, images, recipe, side)
        for start in found
    ]


def continued_recipe(recipe: Recipe, **options: Any) -> Recipe:
    """A run's recipe, for training its weights further.

    A learning rate that the user set for untrained weights is too high for trained ones.
    """
    if recipe.transfer == "auto":
        recipe = recipe.changed(fixed=tuple(name for name in recipe.fixed if name != "rate"))
    return make_recipe(recipe, seconds=None, **options)


def resolve_recipe(recipe: Recipe, task: str, setting: Setting) -> Recipe:
    """Fills in every option that the user left alone, in one pass."""
    info = task_infos()[task]
    recipe = recipe.changed()
    for option in info.unsupported:
        if getattr(recipe, option) != getattr(Recipe(), option):
            raise InputError(
                f"A {info.noun} cannot be trained with the recipe's `{option}`. Leave it out, or "
                "choose the recipe `fast`."
            )
    adapted = task_named(task).adapt_recipe(recipe, setting)
    trained = setting.trained is not None
    return adapted.resolved(setting.size.training_images, setting.outline.flips, trained=trained)


def checked_blueprint(start: Blueprint, outline: Outline, recipe: Recipe) -> Blueprint:
    """The network as the finished run will have it."""
    training = start.refitted(outline, recipe.size)
    final = start.refitted(outline, recipe.test_size or recipe.size)
    _require_size(final)
    task_of(training).require_outputs(training)
    if summarise(training).params == 0:
        raise InputError(f"`{training.name}` has no weights to train.")
    if summarise(final).params != summarise(training).params:
        raise InputError(
            f"The weights of `{final.name}` depend on the image's size, so it cannot be tested at "
            "another. Leave the test size empty, or end the network with global pooling."
        )
    return final


def _from_source(source: Source, data: TrainingData, recipe: Recipe, side: int) -> Draft:
    start = Blueprint.of(source)
    if source.has_weights:
        if recipe.size:
            _require_size(start.refitted(data.outline, recipe.size))
        setting = Setting(data.outline, data.size, max(start.shape[1:]), start, published=True)
    elif recipe.transfer == "auto":
        setting = Setting(data.outline, data.size, side)
    else:
        raise InputError(
            f"`{source.name}` has no trained weights to transfer. Start from a finished run "
            "or from a library network such as `timm:resnet18`, or choose another recipe."
        )
    resolved = resolve_recipe(recipe, source.task, setting)
    return Draft(checked_blueprint(start, data.outline, resolved), resolved, data.run_fields)


def _from_run(workspace: Workspace, parent: Run, data: TrainingData, recipe: Recipe) -> Draft:
    parent = workspace.runs.get(parent.id)
    require_finished(parent)
    start = blueprint_of(workspace, parent)
    start.require_trainable()
    setting = Setting(data.outline, data.size, max(start.shape[1:]), start)
    resolved = resolve_recipe(recipe, start.task, setting)
    blueprint = checked_blueprint(start, data.outline, resolved)
    child = start.refitted(data.outline, resolved.size)
    weights = partial(workspace.runs.require, parent.id, WEIGHTS)
    earlier = ELSEWHERE if parent.kind.is_from_elsewhere else f"{parent.budget} on {parent.data}"
    fields = {"parent": parent.id, "earlier": (earlier,)}
    inherited = cache(lambda: inherited_weights(start, weights(), child))
    return Draft(blueprint, resolved, data.run_fields | fields, {START: inherited})


def _require_size(blueprint: Blueprint) -> None:
    """An architecture that does not fit says so itself, with the layer at fault."""
    sides = blueprint.shape[1:]
    if not blueprint.architecture and not takes_size(blueprint.skeleton(), blueprint, sides):
        raise InputError(
            f"`{blueprint.name}` cannot take images of {shape_text(sides)}. Leave the size empty, "
            f"or set it to {blueprint.source.preprocessing.shape[1]}."
        )
