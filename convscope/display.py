"""What makes a result draw itself in a notebook. The views are in `convscope.notebook`."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

Item = TypeVar("Item")


class Displayed:
    """A result with a short `repr`, a rich form for notebooks, a table and a chart."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A dataclass writes its own `repr`, unless the class itself has one.
        cls.__repr__ = vars(cls).get("__repr__", Displayed.__repr__)  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return view_of(self).text()

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str | None:
        return view_of(self).html()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """Or IPython would print a list's items, or a dataclass's fields."""
        printer.text(repr(self))

    def to_pandas(self) -> "pd.DataFrame":
        """Its table, with plain numbers."""
        return import_module("pandas").DataFrame(view_of(self).records())

    def figure(self, *arguments: Any, **options: Any) -> "go.Figure":
        """Its Plotly figure, as the app draws it."""
        return view_of(self).figure(*arguments, **options).update_layout(template="plotly_white")


class Results(Displayed, list[Item]):
    """A list that draws itself. `context` is what its view needs beside the items."""

    def __init__(self, items: Iterable[Item] = (), **context: Any) -> None:
        super().__init__(items)
        self.context = context

    @overload
    def __getitem__(self, which: SupportsIndex) -> Item: ...

    @overload
    def __getitem__(self, which: slice) -> "Results[Item]": ...

    def __getitem__(self, which: Any) -> Any:
        found = super().__getitem__(which)
        return Results(found, **self.context) if isinstance(which, slice) else found

    def __add__(self, others: list[Any]) -> "Results[Any]":
        return Results(super().__add__(others), **self.context)


def view_of(result: object) -> Any:
    """The views lie above the results, and import Plotly, so they are loaded on first use."""
    return import_module("convscope.notebook.views").find_view(result)
