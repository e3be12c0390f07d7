"""Remakes the results that the lessons open on.

python scripts/make_lesson_results.py [--home FOLDER] [LESSON ...]

Seeds count from 0. A run that ships, or that is in the workspace FOLDER, is used in place of one
that would be trained just like it. Remake `latency` on a machine that is doing nothing else.
"""

import argparse
import tempfile

from convscope.files import write_atomically
from convscope.jobs.scheduler.queue import Queue
from convscope.lessons.bench import Bench
from convscope.lessons.catalogue import find_lesson, lesson_files, result_file
from convscope.lessons.checking import answer_text, find
from convscope.lessons.lesson import Lesson
from convscope.lessons.running import ExperimentRequest, measure
from convscope.workspace import Run, Workspace


def likeness(run: Run) -> object:
    return run.structure, run.data, run.seed, run.recipe.name, run.budget, run.recipe.departures


def trained(workspace: Workspace, queue: Queue, lesson: Lesson) -> dict[str, list[Run]]:
    at_hand = sorted(workspace.runs.finished(), key=lambda run: not run.shipped)
    request = ExperimentRequest(lesson.experiment, range(lesson.experiment.seeds))
    runs = []
    for planned in request.plan(workspace):
        twin = next((run for run in at_hand if likeness(run) == likeness(planned.run)), None)
        runs.append(twin or queue.submit([planned])[0])
    return {arm: queue.wait(of_arm) for arm, of_arm in request.by_arm(runs).items()}


def remake(workspace: Workspace, queue: Queue, lesson: Lesson) -> None:
    runs = trained(workspace, queue, lesson) if lesson.trains else {}
    outcome = measure(lesson, Bench(workspace, queue.local, lesson.experiment, runs))
    shipped = {arm: tuple(run.id for run in of_arm if run.shipped) for arm, of_arm in runs.items()}
    content = outcome.model_copy(update={"runs": shipped}).model_dump_json()
    write_atomically(result_file(lesson), content.encode())
    finding = find(lesson.prediction, outcome)
    print(f"{lesson.id}: {finding.text} {answer_text(lesson.prediction, finding)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--home")
    options = parser.parse_args()
    lessons = [find_lesson(name) for name in options.lessons or lesson_files()]
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(options.home or scratch)
        with Queue(workspace) as queue:
            for lesson in lessons:
                remake(workspace, queue, lesson)


if __name__ == "__main__":
    main()
