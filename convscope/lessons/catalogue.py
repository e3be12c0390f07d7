"""The lessons that ship, those of a teacher's folder, and the result that each opens on."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from convscope.errors import InputError, suggestion
from convscope.lessons.lesson import Lesson
from convscope.lessons.outcome import Outcome
from convscope.resources import ASSETS
from convscope.validation import located

SHIPPED = ASSETS / "lessons"
TEACHERS_FOLDER = "CONVSCOPE_LESSONS"


def lesson_files() -> dict[str, Path]:
    """By id, which is the file's name without the number that puts it in order."""
    paths = sorted(SHIPPED.glob("*.yaml"))
    if own := os.environ.get(TEACHERS_FOLDER):
        folder = Path(own).expanduser()
        if not folder.is_dir():
            raise InputError(f"{TEACHERS_FOLDER} names `{own}`, which is not a folder.")
        paths += sorted([*folder.glob("[!.]*.yaml"), *folder.glob("[!.]*.yml")])
    return {_id_of(path): path for path in paths}


def find_lesson(name: str) -> Lesson:
    files = lesson_files()
    if name not in files:
        raise InputError(f"There is no lesson `{name}`.{suggestion(name, files)}")
    return _read(files[name], files[name].stat().st_mtime_ns)


def result_file(lesson: Lesson) -> Path:
    return lesson_files()[lesson.id].with_suffix(".json")


def shipped_outcome(lesson: Lesson) -> Outcome | None:
    """Reads the result that ships. Returns None if there is none, or the experiment has changed."""
    path = result_file(lesson)
    if not path.exists():
        return None
    with located(prefix=f"`{path.name}`: "):
        outcome = Outcome.model_validate_json(path.read_bytes())
    return outcome if outcome.digest == lesson.digest else None


def _id_of(path: Path) -> str:
    return re.sub(r"^\d+-(?=.)", "", path.stem)


@lru_cache(maxsize=64)
def _read(path: Path, written: int) -> Lesson:
    from convscope.architecture.yaml_reader import MAX_BYTES, read_yaml

    def interpret(data: Any) -> Lesson:
        with located():
            return Lesson.model_validate(data).model_copy(update={"id": _id_of(path)})

    with located(prefix=f"`{path.name}`: "), path.open("rb") as file:
        return read_yaml(file.read(MAX_BYTES + 1), interpret)
