"""How two networks differ."""

from difflib import ndiff

from convscope.architecture import Architecture, to_yaml
from convscope.model import Source


def difference_text(first: Source, second: Source) -> str:
    """The two descriptions as one, with `-` before lines of the first and `+` of the second."""
    return "\n".join(line for line in ndiff(_lines(first), _lines(second)) if line[0] != "?")


def _lines(source: Source) -> list[str]:
    if not isinstance(source, Architecture):
        return [source]
    lines = to_yaml(source).splitlines()
    return [line for line in lines if not line.startswith(("format:", "name:", "about:", "year:"))]
