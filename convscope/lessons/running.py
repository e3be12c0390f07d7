"""Carries out a lesson's experiment: ordinary runs in the queue, and then the probes."""

import platform
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from PIL import Image

from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import draft_runs
from convscope.jobs.planning import Planned, Request, new_study
from convscope.jobs.workers.local import LocalWorkers
from convscope.lessons.attempts import attempt_at, note
from convscope.lessons.bench import Bench
from convscope.lessons.lesson import Experiment, Lesson
from convscope.lessons.marks import keep_marked
from convscope.lessons.outcome import Figure, Outcome
from convscope.lessons.probes import PROBES
from convscope.progress import Progress, shared, silent
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import require_finished

OWN_SEEDS = range(100, 100_000)  # drawn at random, so that no two students get one result


@dataclass(frozen=True)
class ExperimentRequest:
    """Trains every arm of an experiment. All arms get one seed before any gets a second."""

    experiment: Experiment
    seeds: Sequence[int]

    def plan(self, workspace: Workspace, workers: LocalWorkers | None = None) -> list[Planned]:
        usual = self.experiment.data
        recipe = self.experiment.training_recipe()
        drafts = []
        for arm in self.experiment.arms:
            data = keep_marked(workspace.data, usual) if arm.marked else usual
            drafts += draft_runs(workspace, [arm.architecture()], data, recipe)
        study = new_study()
        return [draft.planned(seed, study=study) for seed in self.seeds for draft in drafts]

    def by_arm(self, runs: Sequence[Run]) -> dict[str, Sequence[Run]]:
        """Sorts its runs, given in the order of the plan, by their arms' names."""
        arms = self.experiment.arms
        return {arm.name: runs[position :: len(arms)] for position, arm in enumerate(arms)}


def start(
    workspace: Workspace,
    submit: Callable[[Request], list[Run]],
    lesson: Lesson,
    experiment: Experiment | None = None,
    *,
    adding: bool = False,
) -> list[Run]:
    """Queues the runs with new seeds. With `adding`, they join those of the user's result."""
    experiment = experiment or lesson.experiment
    attempt = attempt_at(workspace, lesson)
    if any(run.status.active for run in pending_runs(workspace, lesson)):
        raise InputError(f"`{lesson.id}` is being run already. Wait for it, or stop its runs.")
    earlier = attempt.outcome.runs if adding and attempt.outcome else {}
    kept = {arm: list(filter(None, map(workspace.runs.find, ids))) for arm, ids in earlier.items()}
    used = {run.seed for runs in kept.values() for run in runs}
    seeds = random.sample([seed for seed in OWN_SEEDS if seed not in used], experiment.seeds)
    request = ExperimentRequest(experiment, seeds)
    queued = submit(request)
    for arm, runs in request.by_arm(queued).items():
        kept.setdefault(arm, []).extend(runs)
    note(workspace, lesson, pending={arm: [run.id for run in runs] for arm, runs in kept.items()})
    return queued


def pending_runs(workspace: Workspace, lesson: Lesson) -> list[Run]:
    """Those that have been deleted meanwhile are left out."""
    ids = [run_id for ids in attempt_at(workspace, lesson).pending.values() for run_id in ids]
    return list(filter(None, map(workspace.runs.find, ids)))


def conclude(
    workspace: Workspace,
    workers: LocalWorkers,
    lesson: Lesson,
    experiment: Experiment | None = None,
    image: Image.Image | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Measures the finished runs, if the lesson has any, and keeps that as the user's result."""
    attempt = attempt_at(workspace, lesson)
    experiment = experiment or lesson.experiment
    if attempt.kernel:
        experiment = experiment.model_copy(update={"kernel": attempt.kernel})
    runs = {arm: [workspace.runs.get(one) for one in ids] for arm, ids in attempt.pending.items()}
    outcome = measure(lesson, Bench(workspace, workers, experiment, runs, image), progress)
    note(workspace, lesson, pending={}, outcome=outcome)
    return outcome


def measure(lesson: Lesson, bench: Bench, progress: Progress = silent) -> Outcome:
    for runs in bench.runs.values():
        for run in runs:
            require_finished(run)
    figures: dict[str, Figure] = {}
    for probe, part in shared(progress, lesson.probes):
        figures |= PROBES[probe](bench, part)
    return Outcome(
        digest=lesson.digest,
        conditions=_conditions(lesson, bench.experiment, bench.runs),
        runs={arm: tuple(run.id for run in runs) for arm, runs in bench.runs.items()},
        figures=figures,
    )


def _conditions(lesson: Lesson, experiment: Experiment, runs: Mapping[str, Sequence[Run]]) -> str:
    if runs:
        first, *_ = seeds = next(iter(runs.values()))
        count = f"{len(seeds)} seed{'s' * (len(seeds) != 1)}"
        return f"{experiment.data}, {first.budget} of the {first.recipe.name} recipe, {count}"
    if "latency" in lesson.probes:
        return f"one image at a time in PyTorch, on one thread of an {platform.machine()} CPU"
    return "no training"
