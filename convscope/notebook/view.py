"""What every view of a result has."""

from collections.abc import Collection, Iterator
from textwrap import shorten
from typing import Any, Generic, TypeVar

import plotly.graph_objects as go
from markupsafe import Markup

from convscope.display import Results
from convscope.errors import InputError, suggestion
from convscope.notebook import markup

Result = TypeVar("Result")
Record = dict[str, Any]
LONGEST_TEXT = 200
MOST_IN_TEXT = 10


class View(Generic[Result]):
    """By default a result is drawn as its title over its records."""

    kind = "Result"

    def __init__(self, result: Result) -> None:
        self.result = result

    @property
    def title(self) -> str:
        raise NotImplementedError

    def records(self) -> list[Record]:
        raise NotImplementedError

    def figure(self, *arguments: Any, **options: Any) -> go.Figure:
        raise InputError("This result has no figure. Plot its `to_pandas()`.")

    def parts(self) -> Iterator[Markup]:
        yield record_table(self.records())

    def text(self) -> str:
        return f"<{self.kind} {shorten(self.title, LONGEST_TEXT, placeholder=' …')}>"

    def html(self) -> str | None:
        return markup.page(self.title, self.parts())


class ListView(View[Results[Result]]):
    noun = "result"

    @property
    def title(self) -> str:
        return counted(len(self.result), self.noun)

    def text(self) -> str:
        lines = [repr(item) for item in self.result[:MOST_IN_TEXT]]
        if len(self.result) > MOST_IN_TEXT:
            lines.append(f"… and {len(self.result) - MOST_IN_TEXT:,} more")
        return "[" + ",\n ".join(lines) + "]"


def record_table(records: list[Record]) -> Markup:
    """Columns in which no record has a value are left out."""
    filled = (key for record in records for key, value in record.items() if value not in (None, ""))
    used = set(filled)
    keys = [key for key in (records[0] if records else ()) if key in used]
    rows = [[record.get(key) for key in keys] for record in records]
    return markup.table([key.replace("_", " ") for key in keys], rows)


def counted(count: int, noun: str) -> str:
    ending = "es" if noun.endswith(("ch", "ss")) else "s"
    return f"{count:,} {noun}{ending * (count != 1)}"


def require_one_of(choices: Collection[str], given: str, what: str) -> None:
    if given not in choices:
        hint = suggestion(given, choices) or f" Use one of {', '.join(choices)}."
        raise InputError(f"There is no {what} `{given}`.{hint}")
