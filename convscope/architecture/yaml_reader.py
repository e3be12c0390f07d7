"""Reads YAML into plain values, with the line of each, and without YAML's surprises.

Working from the parser's nodes means that no tag builds an object, a key given twice is refused
instead of dropped, aliases cannot multiply, and `name: no` or `010` mean what they seem to.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import yaml

from convscope.errors import InputError
from convscope.validation import FormatError, Place

MAX_BYTES = 128_000
MAX_VALUES = 20_000
TEXT_KEYS = {"name", "about", "id", "from", "block"}
WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}

T = TypeVar("T")


def read_yaml(source: str | bytes, interpret: Callable[[Any], T]) -> T:
    """Passes the document's value to `interpret`, and adds the line to any error of its."""
    if len(source) > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES // 1000} kB.")
    reader = _Reader()
    try:
        nodes = yaml.compose_all(_tidied(source), yaml.SafeLoader)
        documents = [reader.value(node, ()) for node in nodes]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"Line {line}: this is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError("This is not YAML text. Save the file as UTF-8.") from None
    except RecursionError:
        raise InputError("The file nests too deeply, or an alias contains itself.") from None
    documents = [document for document in documents if document is not None]
    if len(documents) != 1:
        raise InputError(f"The file must hold one description, and holds {len(documents)}.")
    try:
        return interpret(documents[0])
    except FormatError as error:
        places = (error.place[:length] for length in range(len(error.place), -1, -1))
        line = next(reader.lines[place] for place in places if place in reader.lines)
        raise InputError(f"Line {line}: {error}") from None


def _tidied(source: str | bytes) -> str:
    """Removes the tabs, no-break spaces and code fences that YAML does not take.

    Lines indented with tabs beside lines indented with spaces are refused as ambiguous.
    """
    text = yaml.reader.Reader(source).prefix(MAX_BYTES).rstrip("\0").replace("\u00a0", " ")
    text = re.sub(r"^```.*", "", text, flags=re.MULTILINE)
    tabbed = re.search(r"^ *\t\s*[^\s#]", text, re.MULTILINE)
    if tabbed and re.search(r"^ +[^\s#]", text, re.MULTILINE):
        line = text.count("\n", 0, tabbed.start()) + 1
        raise InputError(
            f"Line {line}: it is indented with a tab, and others with spaces. Use spaces."
        )
    return text.replace("\t", "  ")


class _Reader:
    def __init__(self) -> None:
        self.lines: dict[Place, int] = {}
        self.values = 0

    def value(self, node: yaml.Node, place: Place) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise InputError(f"The file unfolds to more than the limit of {MAX_VALUES:,} values.")
        self.lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        key = next((key for key in reversed(place) if isinstance(key, str)), None)
        quoted = getattr(node, "style", None)
        return node.value if quoted or key in TEXT_KEYS else _scalar(node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = key_node.value
            line = key_node.start_mark.line + 1
            if not isinstance(key, str):
                raise InputError(f"Line {line}: a key must be a word.")
            if key in own:
                raise InputError(f"Line {line}: `{key}` is given twice. Keep one.")
            if re.fullmatch(r"\w+:\S+", key):
                raise InputError(f"Line {line}: put a space after the colon in `{key}`.")
            self.lines.setdefault((*place, key), line)
            if key == "<<" and isinstance(value_node, yaml.MappingNode):
                merged |= self.value(value_node, place)
            else:
                own[key] = self.value(value_node, (*place, key))
        return merged | own


def _scalar(text: str) -> Any:
    if re.fullmatch(r"[-+]?\d{1,30}", text):
        return int(text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        return float(text)
    return WORDS.get(text.lower(), text)
