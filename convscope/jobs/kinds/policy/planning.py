"""Turns a request for a policy search into a run, or refuses it before any work."""

from dataclasses import dataclass, replace
from pathlib import Path

from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import draft_runs
from convscope.jobs.planning import Planned, TrainingData
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint
from convscope.recipe import make_recipe
from convscope.search.augmentation.record import (
    FEWEST_CHILDREN,
    MOST_CHILDREN,
    RECORD,
    ROUND,
    Record,
    Settings,
)
from convscope.units import count_text
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, find_source
from convscope.workspace.run import Kind

CHILD = "tiny-plain"
FEWEST_STEPS, FEWEST_IMAGES_A_CLASS = 10, 2
PASSES = 3  # a training step costs about this many forward passes
MOST_MACS = 10**16  # days on a CPU


@dataclass(frozen=True)
class PolicyRequest:
    """Searches for an augmentation policy, by training `child` under each candidate."""

    child: Name
    data: str | Path
    settings: Settings
    seed: int = 0

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        child = find_source(workspace, self.child)
        if child.has_weights:
            raise InputError(
                f"Children learn from scratch, and `{child.name}` comes trained. Choose a small "
                f"network from the gallery or the builder, such as `{CHILD}`."
            )
        Blueprint.of(child).require_classifier()
        data = TrainingData.find(workspace, self.data, child.task)
        images = min(self.settings.images, data.size.training_images)
        settings = self.settings.model_copy(update={"images": images})
        side = max(child.preprocessing.shape[1:])
        size = side if data.size.side > side else None
        # Small batches use a second thread poorly. A larger one still takes a core that is free.
        recipe = make_recipe(epochs=settings.epochs, size=size, threads=1)
        _require_enough(settings, data, recipe.batch_size(images))
        (draft,) = draft_runs(workspace, [child], data.reference, recipe)
        record = Record(
            data=data.outline.name, network=child.name, settings=settings, seed=self.seed
        )
        draft = replace(
            draft,
            recipe=draft.recipe.changed().resolved(images, data.outline.flips),
            files={RECORD: record.model_dump_json().encode()},
        )
        planned = draft.planned(self.seed, settings, kind=Kind.POLICY, name="policy search")
        macs = record.total * images * recipe.epochs * PASSES * planned.run.macs
        if macs > MOST_MACS:
            raise InputError(
                f"This search would take {count_text(macs)} MACs, past the limit of "
                f"{count_text(MOST_MACS)}. Use a smaller child, or fewer children, images or "
                "epochs."
            )
        return [planned]


def _require_enough(settings: Settings, data: TrainingData, batch: int) -> None:
    if not FEWEST_CHILDREN <= settings.children <= MOST_CHILDREN:
        raise InputError(
            f"A search needs from {FEWEST_CHILDREN} to {MOST_CHILDREN:,} children a strategy, not "
            f"{settings.children:,}. The controller learns once every {ROUND} children."
        )
    classes = len(data.outline.classes)
    fewest = FEWEST_IMAGES_A_CLASS * classes
    if settings.images < fewest:
        raise InputError(
            f"A child cannot learn the {classes} classes of `{data.outline.name}` from "
            f"{settings.images} training images. It needs at least {fewest}."
        )
    steps = round(settings.epochs * (settings.images // batch))
    if steps < FEWEST_STEPS:
        raise InputError(
            f"A child needs {FEWEST_STEPS} steps to tell one policy from another, and this budget "
            f"gives it {steps}. Use more epochs."
        )
