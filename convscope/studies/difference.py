"""How two networks differ."""

from difflib import ndiff

from convscope.architecture import to_yaml
from convscope.model import Blueprint


def difference_text(first: Blueprint, second: Blueprint) -> str:
    """The two descriptions as one, with `-` before lines of the first and `+` of the second."""
    return "\n".join(line for line in ndiff(_lines(first), _lines(second)) if line[0] != "?")


def description(blueprint: Blueprint) -> str:
    architecture = blueprint.architecture
    text = to_yaml(architecture).rstrip() if architecture else blueprint.name
    return f"{text}\n# compressed: {blueprint.history}" if blueprint.history else text


def _lines(blueprint: Blueprint) -> list[str]:
    lines = description(blueprint).splitlines()
    return [line for line in lines if not line.startswith(("format:", "name:", "about:", "year:"))]
