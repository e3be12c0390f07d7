"""The files beside YOLO labels that name the classes and the splits."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TypeGuard

import yaml

from convscope.data.dataset import SPLITS
from convscope.data.importers.listing import Files
from convscope.data.importers.text import LabelError, class_name
from convscope.errors import InputError

YAML_SUFFIXES = (".yaml", ".yml")
NAME_LISTS = re.compile(r".*\.(names|labels)|_?(classes|labels|(class|label)_?(names|list))\.txt")
MAX_BYTES = 10**6


@dataclass(frozen=True)
class Settings:
    path: PurePosixPath
    names: dict[int, str]
    places: dict[str, list[str]] = field(default_factory=dict)  # each split's folders or lists
    has_keypoints: bool = False


def read_settings(files: Files) -> list[Settings]:
    """From Ultralytics' `data.yaml`, Darknet's `obj.names` and LabelImg's `classes.txt`."""
    found = []
    for path in files:
        try:
            if path.suffix.lower() in YAML_SUFFIXES:
                found.append(_from_yaml(path, files.text(path, MAX_BYTES)))
            elif NAME_LISTS.fullmatch(path.name.lower()):
                found.append(_from_list(path, files.text(path, MAX_BYTES)))
        except LabelError as error:
            raise InputError(f"`{path}`: {error}. Correct it, and save it as UTF-8.") from None
    return [settings for settings in found if settings.names]


def settings_for(folder: PurePosixPath, choices: list[Settings]) -> Settings | None:
    """Picks the nearest settings, as each folder may number its classes differently."""

    def nearness(settings: Settings) -> tuple[int, ...]:
        home = settings.path.parent
        is_yaml = settings.path.suffix.lower() in YAML_SUFFIXES
        shared = {*home.parts}
        shared &= {*folder.parts}
        return is_yaml and folder.is_relative_to(home), len(shared), is_yaml, -len(home.parts)

    return max(choices, key=nearness, default=None)


def _from_list(path: PurePosixPath, text: str) -> Settings:
    lines = enumerate(text.strip().splitlines())
    return Settings(path, {position: class_name(line) for position, line in lines if line.strip()})


def _from_yaml(path: PurePosixPath, text: str) -> Settings:
    if not re.search(r"""\bnames["']?\s*:""", text):
        return Settings(path, {})
    try:
        # This loader builds nothing but text, so a class called `no` is not a truth value.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise LabelError(
            "it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")
        ) from None
    if not isinstance(document, dict):
        return Settings(path, {})
    names = document.get("names")
    if isinstance(names, list):
        names = {str(position): name for position, name in enumerate(names)}
    if not isinstance(names, dict):
        return Settings(path, {})
    if not all(re.fullmatch(r"\d{1,9}", key) for key in names):
        raise LabelError("`names` must be a list, or give a name for each class number")
    places = {}
    for split in SPLITS:
        given = document.get(split) or document.get(f"{split}id")  # `valid`
        places[split] = [p for p in (given if isinstance(given, list) else [given]) if _is_text(p)]
    numbered = {int(key): class_name(names[key]) for key in sorted(names, key=int)}
    return Settings(path, numbered, places, "kpt_shape" in document)


def _is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip())
