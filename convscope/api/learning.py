from dataclasses import dataclass
from typing import Any

from convscope.api.inputs import upright_image
from convscope.api.session import Session, Watch
from convscope.data.memory.images import OneImage
from convscope.errors import InputError
from convscope.lessons.attempts import attempt_at, change_experiment, note
from convscope.lessons.catalogue import find_lesson, lesson_files, shipped_outcome
from convscope.lessons.checking import Finding, Verdict, find
from convscope.lessons.lesson import Kernel, Lesson
from convscope.lessons.outcome import Outcome
from convscope.lessons.running import conclude, start
from convscope.progress import Progress, silent
from convscope.workspace import Workspace


@dataclass(frozen=True)
class Sitting:
    """A lesson with a result, and what that says of the prediction."""

    lesson: Lesson
    outcome: Outcome | None
    shipped: bool  # whether the result came with the lesson
    choice: int | None  # the prediction, counted from 1

    def __repr__(self) -> str:
        found = self.finding.text if self.finding else "no result yet"
        return f"<Sitting {self.lesson.id}: {found}>"

    @property
    def finding(self) -> Finding | None:
        return find(self.lesson.prediction, self.outcome) if self.outcome else None

    @property
    def verdict(self) -> Verdict | None:
        finding = self.finding
        return finding.verdict(self.choice - 1) if finding and self.choice else None


def list_lessons() -> list[Lesson]:
    return [find_lesson(name) for name in lesson_files()]


def open_lesson(
    name: str, *, predict: int | None = None, workspace: Workspace | None = None
) -> Sitting:
    """With the user's own result if there is one, and otherwise the one that ships.

    `predict` is the number of a choice, from 1. It is kept, as the page keeps it.
    """
    workspace = workspace or Workspace()
    lesson = find_lesson(name)
    if predict is not None:
        count = len(lesson.prediction.choices)
        if not 1 <= predict <= count:
            raise InputError(f"`{name}` has the choices 1 to {count}, and no choice {predict}.")
        note(workspace, lesson, choice=predict - 1, revealed=True)
    attempt = attempt_at(workspace, lesson)
    outcome = attempt.outcome or shipped_outcome(lesson)
    choice = None if attempt.choice is None else attempt.choice + 1
    return Sitting(lesson, outcome, outcome is not attempt.outcome, choice)


def run_lesson(
    name: str,
    *,
    predict: int | None = None,
    seeds: int | None = None,
    kernel: Kernel | None = None,
    image: OneImage | None = None,
    watch: Watch = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
    **options: Any,
) -> Sitting:
    """Carries out the experiment with new seeds, and keeps the result as the user's own.

    `options` change the recipe, as in `epochs=1`. `watch` is shown the runs as they train, and
    `progress` the measuring afterwards.
    """
    workspace = workspace or Workspace()
    lesson = find_lesson(name)
    if (kernel is not None or image is not None) and "kernel" not in lesson.probes:
        raise InputError(f"`{name}` takes no kernel or image. They are for `convolution`.")
    if options and not lesson.trains:
        raise InputError(f"`{name}` trains nothing, so it takes no `{next(iter(options))}`.")
    experiment = lesson.experiment.changed(seeds, options)
    photo = None if image is None else upright_image(image)
    if kernel is not None or image is not None:
        change_experiment(workspace, lesson, kernel=kernel or attempt_at(workspace, lesson).kernel)
    open_lesson(name, predict=predict, workspace=workspace)
    with Session(workspace) as session:
        if lesson.trains:
            session.wait(start(workspace, session.submit, lesson, experiment), watch)
        conclude(workspace, session.workers, lesson, experiment, photo, progress)
    return open_lesson(name, workspace=workspace)
