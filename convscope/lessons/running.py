"""Carries out a lesson's experiment: ordinary runs in the queue, and then the probes."""

import platform
import random
from collections.abc import Mapping, Sequence
from uuid import uuid4

from PIL import Image

from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import Planned, plan_study
from convscope.jobs.scheduler.queue import Queue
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


def plan(
    workspace: Workspace, experiment: Experiment, seeds: Sequence[int], local: bool = True
) -> list[tuple[str, Planned]]:
    """One study, each run with its arm's name. All arms get one seed before any gets a second."""
    study, recipe, by_arm = {"study": uuid4().hex[:8]}, experiment.training_recipe(), []
    for arm in experiment.arms:
        data = keep_marked(workspace.data, experiment.data) if arm.marked else experiment.data
        planned = plan_study(workspace, [arm.architecture()], data, recipe, seeds, local=local)
        by_arm.append([(arm.name, (run.model_copy(update=study), files)) for run, files in planned])
    return [one for of_seed in zip(*by_arm, strict=True) for one in of_seed]


def start(
    workspace: Workspace,
    queue: Queue,
    lesson: Lesson,
    experiment: Experiment | None = None,
    *,
    adding: bool = False,
) -> list[Run]:
    """Queues the runs with new seeds. With `adding`, they join those of the user's result."""
    experiment, attempt = experiment or lesson.experiment, attempt_at(workspace, lesson)
    if any(run.status.active for run in pending_runs(workspace, lesson)):
        raise InputError(f"`{lesson.id}` is being run already. Wait for it, or stop its runs.")
    earlier = attempt.outcome.runs if adding and attempt.outcome else {}
    kept = {arm: list(filter(None, map(workspace.runs.find, ids))) for arm, ids in earlier.items()}
    used = {run.seed for runs in kept.values() for run in runs}
    seeds = random.sample([seed for seed in OWN_SEEDS if seed not in used], experiment.seeds)
    planned = plan(workspace, experiment, seeds, queue.workers.local)
    queued = queue.submit([one for _, one in planned])
    for arm, (run, _) in planned:
        kept.setdefault(arm, []).append(run)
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
    attempt, experiment = attempt_at(workspace, lesson), experiment or lesson.experiment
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
