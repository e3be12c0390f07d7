"""One line on the terminal that says what a slow command is doing, and for how long it has."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from convscope.units import seconds_text

if TYPE_CHECKING:
    from convscope.workspace import Run

TICK_SECONDS, WORKING = 0.25, "Working"
_doing = WORKING


@contextmanager
def status_line() -> Iterator[None]:
    """It is a tqdm bar, so that the libraries' download bars find a line of their own."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm

    done = threading.Event()

    def draw() -> None:
        if not done.wait(TICK_SECONDS):
            with tqdm(desc=_doing, bar_format="{elapsed} {desc}", leave=False) as bar:
                while not done.wait(TICK_SECONDS):
                    bar.set_description_str(_doing)

    drawing = threading.Thread(target=draw, daemon=True)
    drawing.start()
    try:
        yield
    finally:
        done.set()
        drawing.join()


def show_share(done: float) -> None:
    _say(f"{WORKING}: {done:.0%}")


def show_progress(runs: Sequence["Run"]) -> None:
    parts = [
        run.note or f"{run.id} {run.progress:.0%}, {seconds_text(run.seconds_left or 0)} left"
        for run in runs
        if run.status == "running"
    ]
    done = sum(not run.status.active for run in runs)
    _say(" | ".join([f"{done} of {len(runs)} done", *parts]) if done < len(runs) else WORKING)


def _say(text: str) -> None:
    global _doing
    _doing = text
