"""Where a user stands in a lesson, kept in their workspace."""

from typing import Any, Literal

from convscope.lessons.lesson import Kernel, Lesson
from convscope.lessons.outcome import Outcome
from convscope.validation import Frozen, located
from convscope.workspace import Workspace


class Attempt(Frozen):
    format: Literal[1] = 1
    digest: str
    choice: int | None = None
    revealed: bool = False
    kernel: Kernel | None = None  # in place of the lesson's
    pending: dict[str, tuple[str, ...]] = {}  # by arm, the runs that are yet to be measured
    outcome: Outcome | None = None


def attempt_at(workspace: Workspace, lesson: Lesson) -> Attempt:
    """Returns the kept attempt, or a fresh one if the lesson has been changed since."""
    kept = workspace.choices.get(_key(lesson))
    attempt = Attempt.model_validate_json(kept) if kept else None
    fits = attempt and (attempt.choice or 0) < len(lesson.prediction.choices)
    if attempt and fits and attempt.digest == lesson.digest:
        return attempt
    return Attempt(digest=lesson.digest)


def note(workspace: Workspace, lesson: Lesson, **changes: Any) -> Attempt:
    with located():
        attempt = Attempt.model_validate(dict(attempt_at(workspace, lesson)) | changes)
    workspace.choices.put(_key(lesson), attempt.model_dump_json())
    return attempt


def change_experiment(workspace: Workspace, lesson: Lesson, **changes: Any) -> Attempt:
    """Notes another kernel or image. A prediction that has been checked does not carry over."""
    if attempt_at(workspace, lesson).revealed:
        changes["choice"] = None
    return note(workspace, lesson, **changes)


def _key(lesson: Lesson) -> str:
    return f"lesson:{lesson.id}"
