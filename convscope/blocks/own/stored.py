"""The code of users' blocks as a run stores it. Reading it back runs it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from convscope.blocks.catalogue import Entry
from convscope.blocks.own.available import user_blocks
from convscope.blocks.own.code import BlockCode, entries_in
from convscope.errors import InputError
from convscope.usercode import Files
from convscope.validation import located

KEY = "block code"  # with a space, so that no block or option can have this name
_CODES = TypeAdapter(dict[str, BlockCode])


def stored_code(entries: Mapping[str, Entry]) -> dict[str, Any]:
    return {name: asdict(entry.code) for name, entry in entries.items() if entry.code}


def run_stored_code(stored: Any) -> dict[str, Entry]:
    entries = {}
    for name, code in _read(stored).items():
        with located(prefix=f"The block `{name}` that it keeps cannot be loaded. "):
            if name not in entries_in(code):
                raise InputError("Its code does not register it.")
        entries[name] = entries_in(code)[name]
    return entries


def foreign_code(documents: Iterable[bytes]) -> Files:
    """The code of blocks anywhere in some JSON, but for what is loaded here already. None is run.

    Ask for consent to it before any of the JSON is validated.
    """
    found: list[BlockCode] = []

    def visit(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, value in pairs:
            if key == KEY:
                found.extend(_read(value).values())
        return dict(pairs)

    for document in documents:
        json.loads(document, object_pairs_hook=visit)
    own = {entry.code for entry in user_blocks().values()}
    files: dict[str, str] = {}
    for code in (code for code in found if code not in own):
        for path, text in code.files.items():
            shown = path
            while files.setdefault(shown, text) != text:  # one file must not hide another
                shown += " (another)"
    return files


def _read(stored: Any) -> dict[str, BlockCode]:
    with located(KEY):
        return _CODES.validate_python(stored)
