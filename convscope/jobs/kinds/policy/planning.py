"""Turns a request for a policy search into a run, or refuses it before any work."""

from convscope.architecture import Architecture
from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import Planned, plan_study
from convscope.model import Blueprint, Source
from convscope.search.augmentation.record import (
    FEWEST_CHILDREN,
    MOST_CHILDREN,
    RECORD,
    ROUND,
    Record,
    Settings,
)
from convscope.training.loop import batch_size
from convscope.training.recipe import make_recipe
from convscope.units import count_text
from convscope.workspace import Workspace
from convscope.workspace.run import Kind

CHILD = "tiny-plain"
FEWEST_STEPS, FEWEST_IMAGES_A_CLASS = 10, 2
PASSES = 3  # a training step costs about this many forward passes
MOST_MACS = 10**16  # days on a CPU


def plan_policy_search(
    workspace: Workspace,
    child: Source,
    data: str,
    settings: Settings,
    seed: int = 0,
    *,
    local: bool = True,
) -> Planned:
    if not isinstance(child, Architecture):
        raise InputError(
            f"Children learn from scratch, and `{child}` comes trained. Choose a small network "
            f"from the gallery or the builder, such as `{CHILD}`."
        )
    Blueprint.of(child).require_classifier()
    if not FEWEST_CHILDREN <= settings.children <= MOST_CHILDREN:
        raise InputError(
            f"A search needs from {FEWEST_CHILDREN} to {MOST_CHILDREN:,} children a strategy, not "
            f"{settings.children:,}. The controller learns once every {ROUND} children."
        )
    reference = workspace.data.for_task(workspace.data.resolve(data), "classification")
    outline = workspace.data.outline(reference)
    images = min(settings.images, workspace.data.counts(reference)["train"])
    side = max(child.input[1:])
    size = side if max(outline.shape) > side else None
    # Small batches use a second thread poorly. A larger one still takes a core that is free.
    recipe = make_recipe(epochs=settings.epochs, size=size, threads=1)
    if images < (fewest := FEWEST_IMAGES_A_CLASS * len(outline.classes)):
        raise InputError(
            f"A child cannot learn the {len(outline.classes)} classes of `{outline.name}` from "
            f"{images} training images. It needs at least {fewest}."
        )
    if (steps := round(recipe.epochs * (images // batch_size(recipe, images)))) < FEWEST_STEPS:
        raise InputError(
            f"A child needs {FEWEST_STEPS} steps to tell one policy from another, and this budget "
            f"gives it {steps}. Use more epochs."
        )
    ((run, files),) = plan_study(workspace, [child], reference, recipe, [seed], local=local)
    settings = settings.model_copy(update={"images": images})
    record = Record(data=run.data, network=child.name, settings=settings, seed=seed)
    if (macs := record.total * images * recipe.epochs * PASSES * run.macs) > MOST_MACS:
        raise InputError(
            f"This search would take {count_text(macs)} MACs, past the limit of "
            f"{count_text(MOST_MACS)}. Use a smaller child, or fewer children, images or epochs."
        )
    fields = {"kind": Kind.POLICY, "name": "policy search", "settings": settings.model_dump()}
    return run.model_copy(update=fields), files | {RECORD: record.model_dump_json().encode()}
