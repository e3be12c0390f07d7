"""How two networks differ."""

from difflib import ndiff

from convscope.architecture import to_yaml
from convscope.model import Blueprint
from convscope.usercode.trust import listing


def difference_text(first: Blueprint, second: Blueprint) -> str:
    """The two descriptions as one, with `-` before lines of the first and `+` of the second."""
    before, after = map(_lines, (first, second))
    codes = [_code(first), _code(second)]
    if all(codes) and codes[0] != codes[1]:
        before += ["", *codes[0]]
        after += ["", *codes[1]]
    return "\n".join(line for line in ndiff(before, after) if line[0] != "?")


def description(blueprint: Blueprint) -> str:
    architecture = blueprint.architecture
    text = to_yaml(architecture).rstrip() if architecture else blueprint.name
    return f"{text}\n# compressed: {blueprint.history}" if blueprint.history else text


def _lines(blueprint: Blueprint) -> list[str]:
    lines = description(blueprint).splitlines()
    return [line for line in lines if not line.startswith(("format:", "name:", "about:", "year:"))]


def _code(blueprint: Blueprint) -> list[str]:
    """The lines of the files that define its Python blocks."""
    entries = blueprint.architecture.python_blocks.values() if blueprint.architecture else ()
    files = {path: text for e in entries if e.code for path, text in e.code.files.items()}
    return listing(files).splitlines()
