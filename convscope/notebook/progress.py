"""A bar under the cell for as long as a slow call lasts. It needs no widgets."""

import html
import inspect
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, Self

from convscope.units import seconds_text

if TYPE_CHECKING:
    from convscope.workspace import Run

PAUSE_SECONDS = 0.5  # before the first drawing, and between two

# A library that we import looks for widgets, which these bars do not need.
warnings.filterwarnings("ignore", "IProgress not found")


def in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class ProgressBar:
    """Outside a notebook it shows nothing, and a quick call shows nothing either."""

    def __init__(self, title: str = "Working") -> None:
        self._title = title
        self._drawn = time.monotonic()
        self._output: Any = None

    def show_share(self, done: float) -> None:
        self._draw(done, f"{self._title}: {100 * done:.0f} %")

    def show_runs(self, runs: Sequence["Run"]) -> None:
        shares = [run.progress if run.status.active else 1 for run in runs]
        ended = sum(not run.status.active for run in runs)
        doing = [_doing(run) for run in runs if run.status == "running"]
        text = " · ".join([f"{ended} of {len(runs)} done", *doing])
        self._draw(sum(shares) / max(1, len(runs)), text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._output:
            self._output.update({"text/html": "", "text/plain": ""}, raw=True)

    def _draw(self, done: float, text: str) -> None:
        if time.monotonic() - self._drawn < PAUSE_SECONDS or not in_kernel():
            return
        self._drawn = time.monotonic()
        bar = f'<progress value="{done:.3f}"></progress> {html.escape(text)}'
        content = {"text/html": f'<div class="mathjax_ignore">{bar}</div>', "text/plain": text}
        if self._output:
            self._output.update(content, raw=True)
        else:
            self._output = sys.modules["IPython"].display.display(
                content, raw=True, display_id=True
            )


@cache
def with_progress_bar(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a function that reports to `progress` or `watch` a bar, unless the caller has one."""
    parameters = inspect.signature(function).parameters if inspect.isfunction(function) else {}
    reports = parameters.keys() & {"progress", "watch"}
    if not reports:
        return function

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        with ProgressBar() as bar:
            shown = {"progress": bar.show_share, "watch": bar.show_runs}
            return function(*arguments, **{name: shown[name] for name in reports} | options)

    return call


def _doing(run: "Run") -> str:
    if run.note or run.seconds_left is None:
        return f"{run.name}: {run.note or 'starting'}"
    return f"{run.name}: {100 * run.progress:.0f} %, {seconds_text(run.seconds_left)} left"
