"""Writes a block that a script or notebook has registered as a file of its own.

The file holds the class and what it refers to, and none of the rest of the script.
"""

import base64
from contextlib import suppress
from io import BytesIO
from typing import Any

from convscope.blocks.catalogue import Entry
from convscope.blocks.options import Help
from convscope.blocks.own.code import BlockCode, entries_in
from convscope.errors import InputError, first_line
from convscope.internals.cloudpickle import CopyingPickler
from convscope.usercode.writing import NoSourceError, Writer, literal_of

PICKLED = "# A pickle of compiled code, which cannot be shown.\n"

_written: dict[Entry, tuple["_Writer", Entry | str]] = {}


def as_carried(live: Entry) -> Entry | str:
    """The entry, run from its own file, or why there can be none.

    The file is written anew once a name in it is redefined.
    """
    if live not in _written or _written[live][0].is_outdated():
        writer = _Writer()
        try:
            _written[live] = writer, _carry(live, writer)
        except InputError as error:
            _written[live] = writer, f"It cannot be sent to a worker. {error}"
    return _written[live][1]


def _carry(live: Entry, writer: "_Writer") -> Entry:
    assert live.module is not None
    with suppress(NoSourceError, InputError, SyntaxError):
        writer.bind(live.module.__name__, live.module)
        entry = writer.registered(live)
        if _constants(entry.module) == _constants(live.module):
            return entry
    writer.statements = [writer.without_text(live.module.__name__, live.module)]
    return writer.registered(live)


class _Writer(Writer):
    """Pickles what it cannot write out."""

    def registered(self, live: Entry) -> Entry:
        assert live.module is not None
        helps = (f"{key!r}: {self._help(option.help)}" for key, option in live.options.items())
        arguments = [
            live.module.__name__,
            *map(repr, (live.name, live.title, live.family.value, live.sentence)),
            f"paper={live.paper!r}",
            f"url={live.url!r}",
            f"options={{{', '.join(helps)}}}",
            f"flat={live.flat!r}",
        ]
        imports = [
            *sorted(self.imports),
            "from convscope.blocks.catalogue import register",
            "from convscope.blocks.options import Help",
        ]
        call = "register(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")\n"
        text = "\n\n\n".join(["\n".join(imports), *self.statements, call])
        module = f"registered_{live.name.replace('-', '_')}"
        return entries_in(BlockCode(module, self.neighbours | {f"{module}.py": text}))[live.name]

    def without_text(self, name: str, value: Any) -> str:
        return f"{PICKLED}{name} = {self.pickled(value)}"

    def pickled(self, value: Any) -> str:
        """An expression for a value that has no text."""
        file = BytesIO()
        try:
            CopyingPickler(file).dump(value)
        except Exception as error:
            raise InputError(
                f"Pickling fails: {first_line(error)}. Write it as a file in the folder "
                "`CONVSCOPE_BLOCKS`."
            ) from error
        self.imports |= {"import base64", "import pickle"}
        return f"pickle.loads(base64.b64decode({base64.b64encode(file.getvalue()).decode()!r}))"

    def _help(self, help: Help) -> str:
        return self.pickled(help) if help.unused else repr(help)


def _constants(kind: Any) -> dict[str, str | None]:
    """A class's attributes, which a script may have set after defining it."""
    return {key: literal_of(value) for key, value in vars(kind).items() if not key.startswith("__")}
