"""Turns a request to compress into a run, refusing first whatever could not be done."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch

from convscope.compress.options import Compression
from convscope.compress.plan import compressed, require_compressible
from convscope.jobs.kinds.train.planning import continued_recipe, draft_runs, resolve_recipe
from convscope.jobs.planning import (
    Content,
    Files,
    Planned,
    TrainingData,
    new_study,
    planned_run,
    require_seed,
)
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint
from convscope.recipe import ELSEWHERE, Recipe, make_recipe
from convscope.tasks import task_of
from convscope.tasks.recipe_defaults import Setting
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import (
    Name,
    Start,
    blueprint_of,
    find_start,
    require_data,
    require_run,
)
from convscope.workspace.run import BLUEPRINT, START, WEIGHTS, Kind

PARENT_BLUEPRINT = "parent.json"
# A run begins with all that it needs, so that its parent may be deleted meanwhile.
PARENT, STUDENT = "parent:", "student:"
LONGEST_NAME = 120


@dataclass(frozen=True)
class CompressRequest:
    """Makes a smaller model of a finished run, on the very images that it learned from."""

    run: Name
    options: Compression
    student: Start | None = None
    data: str | Path | None = None  # where those images are, if not in the workspace
    seed: int | None = None  # by default the parent's

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        parent = require_run(workspace, self.run)
        teacher = blueprint_of(workspace, parent)
        require_compressible(teacher)
        seed = parent.seed if self.seed is None else self.seed
        require_seed(seed)
        data = TrainingData.find(workspace, require_data(workspace, parent, self.data), parent.task)
        student = None
        student_files = Files({})
        if self.student is None:
            fields = self._recovery(parent, teacher, data)
        else:
            start = find_start(workspace, self.student)
            (draft,) = draft_runs(workspace, [start], data.reference, self._student_recipe(teacher))
            student = draft.blueprint
            student_files = Files(draft.files)
            fields = {"recipe": draft.recipe, "earlier": draft.fields.get("earlier", ())}
        result = compressed(teacher, self.options, student)
        steps = result.transforms[len((student or teacher).transforms) :]
        suffix = f" ({', '.join(map(str, steps))})"
        fields |= data.run_fields | {
            "name": (student or parent).name[: LONGEST_NAME - len(suffix)] + suffix,
            "kind": Kind.COMPRESS,
            "parent": parent.id,
            "study": new_study(),
            "seed": seed,
            "fingerprint": parent.fingerprint,
            "test_images": parent.test_images,  # so that both are scored on the same images
        }

        def first_weights() -> bytes:
            tensors = _prefixed(PARENT, workspace.runs.require(parent.id, WEIGHTS))
            if START in student_files:
                tensors |= _prefixed(STUDENT, student_files[START])
            return safetensors.torch.save(tensors)

        files: dict[str, Content] = {
            START: first_weights,
            PARENT_BLUEPRINT: lambda: workspace.runs.require(parent.id, BLUEPRINT),
        }
        return [planned_run(result, fields, files, self.options)]

    def _student_recipe(self, teacher: Blueprint) -> Recipe:
        # Smaller images would save the teacher no work, and make its advice worse.
        options: dict[str, Any] = {"progressive": False}
        if self.options.epochs:
            options["epochs"] = self.options.epochs
        if teacher.preprocessing.letterbox:  # a detector teaches cell by cell
            options["size"] = max(teacher.shape[1:])
        return make_recipe(**options)

    def _recovery(self, parent: Run, blueprint: Blueprint, data: TrainingData) -> dict[str, Any]:
        """The recipe and earlier budgets. A run that does not train has had its parent's."""
        if not self.options.trains:
            return {"recipe": parent.recipe, "earlier": parent.earlier}
        recipe = parent.recipe
        if recipe.transfer == "frozen" or recipe.name == ELSEWHERE:
            setting = Setting(data.outline, data.size, max(blueprint.shape[1:]), blueprint)
            recipe = resolve_recipe(make_recipe("fine-tune"), parent.task, setting)
        recipe = continued_recipe(
            recipe,
            epochs=self.options.epochs
            or task_of(blueprint).recovery_epochs(data.size, parent.macs),
            size=recipe.test_size or recipe.size,
            test_size=None,
            keep_statistics=False,
            device="auto",
        )
        return {
            "recipe": data.resolve(recipe, trained=True),
            "earlier": (*parent.earlier, parent.recipe.budget),
        }


def _prefixed(prefix: str, weights: bytes) -> dict[str, Any]:
    return {prefix + key: tensor for key, tensor in safetensors.torch.load(weights).items()}
