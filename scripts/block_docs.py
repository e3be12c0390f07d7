"""Writes docs/blocks.md from the catalogue."""

import inspect
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from convscope.architecture.definitions import catalogue
from convscope.blocks import Entry
from convscope.blocks.options import Option

PAGE = Path(__file__).resolve().parent.parent / "docs" / "blocks.md"

OPENING = Path(__file__).with_suffix(".md").read_text("utf-8")


def value_text(value: object) -> str:
    if value is None:
        return "empty"
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def allowed_text(option: Option) -> str:
    if option.choices:
        return ", ".join(map(str, option.choices))
    if option.kind is bool:
        return "true, false"
    return f"{option.help.low:g} to {option.help.high:g}"


def meaning_text(option: Option) -> str:
    unused = option.help.unused
    return f"{option.help.text} It has no effect {unused.clause}." if unused else option.help.text


def section(entry: Entry) -> Iterator[str]:
    yield f"### {entry.title}: `{entry.name}`"
    yield entry.sentence
    if entry.module is not None and entry.module.__doc__:
        yield inspect.cleandoc(entry.module.__doc__)
    if entry.paper:
        citation = f"[{entry.paper}]({entry.url})" if entry.url else entry.paper
        yield f"Paper: {citation}."
    if entry.options:
        rows = (
            f"| `{key}` | {value_text(option.default)} | {allowed_text(option)} "
            f"| {meaning_text(option)} |"
            for key, option in entry.options.items()
        )
        yield "\n".join(["| Option | Default | Values | Meaning |", "|---|---|---|---|", *rows])


def render() -> str:
    paragraphs = [OPENING.rstrip()]
    for family, members in groupby(catalogue().values(), lambda entry: entry.family):
        entries = list(members)
        paragraphs += [f"## {family}", ", ".join(f"`{entry.name}`" for entry in entries)]
        paragraphs += [paragraph for entry in entries for paragraph in section(entry)]
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
