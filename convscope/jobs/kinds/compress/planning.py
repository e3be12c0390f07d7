"""Turns a request to compress into a run, refusing first whatever could not be done."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import safetensors.torch

from convscope.compress.options import Compression
from convscope.compress.plan import compressed, require_compressible
from convscope.errors import InputError
from convscope.jobs.kinds.train.initial_weights import LIGHT_MACS, transfer_recipe
from convscope.jobs.kinds.train.planning import MAX_SEED, Planned, plan_study, planned_run
from convscope.model import Blueprint, Source
from convscope.training.adaptation import Amount
from convscope.training.recipe import Recipe, make_recipe
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import blueprint_of, data_of, require_finished
from convscope.workspace.run import BLUEPRINT, START, WEIGHTS, Kind

PARENT_BLUEPRINT = "parent.json"
# A run begins with all that it needs, so that its parent may be deleted meanwhile.
PARENT, STUDENT = "parent:", "student:"
LONGEST_NAME = 120


@dataclass(frozen=True)
class Proposal:
    """A compression that can be done. Its parent's weights have not been read yet."""

    parent: Run
    result: Blueprint
    fields: dict[str, Any]
    student_weights: bytes | None = None

    @property
    def recipe(self) -> Recipe:
        return self.fields["recipe"]

    def planned(self, workspace: Workspace) -> Planned:
        paths = (workspace.runs.path(self.parent.id, name) for name in (WEIGHTS, BLUEPRINT))
        weights, blueprint = (path.read_bytes() for path in paths)
        start = _prefixed(PARENT, weights)
        if self.student_weights:
            start |= _prefixed(STUDENT, self.student_weights)
        files = {START: safetensors.torch.save(start), PARENT_BLUEPRINT: blueprint}
        return planned_run(self.result, self.fields, files)


def propose(
    workspace: Workspace,
    parent: Run,
    asked: Compression,
    student: Source | Run | None = None,
    *,
    data: str | Path | None = None,
    seed: int | None = None,
    local: bool = True,
) -> Proposal:
    """`data` says where the parent's images are, if they are not in the workspace."""
    require_finished(parent)
    require_compressible(own := blueprint_of(workspace, parent))
    seed = parent.seed if seed is None else seed
    if not 0 <= seed < MAX_SEED:
        raise InputError(f"A seed must be from 0 to {MAX_SEED - 1}.")
    reference = require_images(workspace, parent, data)
    if student is None:
        pupil, name, inherited = None, parent.name, None
        fields = _recovery(workspace, parent, asked, reference)
    else:
        options: dict[str, Any] = {"epochs": asked.epochs} if asked.epochs else {}
        if own.task == "detection":
            options["size"] = max(own.shape[1:])
        # Smaller images would save the teacher no work, and make its advice worse.
        recipe = make_recipe(progressive=False, **options)
        ((run, files),) = plan_study(workspace, [student], reference, recipe, [seed], local=local)
        pupil = Blueprint.model_validate_json(files[BLUEPRINT])
        name, inherited = run.name, files.get(START)
        fields = {"recipe": run.recipe, "earlier": run.earlier}
    result = compressed(own, asked, pupil)
    suffix = f" ({', '.join(map(str, result.transforms[len((pupil or own).transforms) :]))})"
    fields |= {
        "name": name[: LONGEST_NAME - len(suffix)] + suffix, "kind": Kind.COMPRESS,
        "settings": asked.model_dump(mode="json"), "parent": parent.id, "study": uuid4().hex[:8],
        "data": parent.data, "data_reference": reference, "fingerprint": parent.fingerprint,
        "seed": seed, "test_images": parent.test_images,
    }  # fmt: skip
    return Proposal(parent, result, fields, inherited)


def require_images(workspace: Workspace, parent: Run, data: str | Path | None = None) -> str:
    """Only on the very same images can a child's accuracy be set against its parent's."""
    store = workspace.data
    reference = parent.data_reference if data is None else store.resolve(data)
    if found := data_of(workspace, parent.model_copy(update={"data_reference": reference})):
        kept = found.outline.name
        return kept if kept in store.kept() and store.load(kept) is found else reference
    place = "This workspace does not hold" if data is None else f"`{data}` does not hold"
    raise InputError(
        f"{place} the very images of `{parent.data}` that `{parent.name}` learned from, and "
        "compressing needs them. Import them, or train the network on data that you have and "
        "compress that run."
    )


def _recovery(workspace: Workspace, parent: Run, asked: Compression, data: str) -> dict[str, Any]:
    """A run that does not train has had its parent's training, and no other."""
    if not asked.trains:
        return {"recipe": parent.recipe, "earlier": parent.earlier}
    outline, trained = workspace.data.outline(data), parent.recipe
    amount = Amount.of(workspace.data.counts(data), outline)
    if trained.transfer == "frozen":
        own = blueprint_of(workspace, parent)
        trained = transfer_recipe(make_recipe("fine-tune"), own, outline, amount, is_run=True)
    way = "scratch" if parent.macs < LIGHT_MACS else "fine-tune"
    epochs = asked.epochs or amount.epochs("detection" if parent.task == "detection" else way)
    sized = {"size": trained.test_size or trained.size, "test_size": None}
    recipe: Recipe = make_recipe(
        trained, epochs=epochs, seconds=None, keep_statistics=False, device="auto", **sized
    )
    return {"recipe": recipe, "earlier": (*parent.earlier, parent.recipe.budget)}


def _prefixed(prefix: str, weights: bytes) -> dict[str, Any]:
    return {prefix + key: tensor for key, tensor in safetensors.torch.load(weights).items()}
