"""Following, stopping and resuming runs of any kind."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import streamlit as st

from components.common.messages import message, plain, reporting_errors, showing_errors
from components.common.server import session, workspace
from convscope.units import seconds_text
from convscope.workspace import Run, Status

REDRAW_SECONDS = 1  # each redraw takes time from training on a small machine


def redrawn(
    draw: Callable[[], object], runs: Iterable[Run] | None = None, seconds: float = REDRAW_SECONDS
) -> None:
    """Draws again while any of the runs is active, and the whole page when one ends.

    `runs` are as the page has just read them. By default they are all of the user's.
    """
    store = workspace().runs
    followed = {run.id: run.status.active for run in (store.active() if runs is None else runs)}
    active = {run_id for run_id, is_active in followed.items() if is_active}

    def panel() -> None:
        now = {run.id for run in store.active()}
        if (now if runs is None else now & followed.keys()) != active:
            st.rerun()
        with showing_errors():  # another tab may have deleted a run
            draw()

    st.fragment(panel, run_every=seconds if active else None)()


def action(label: str, work: Callable[[], object], **arguments: Any) -> None:
    """A button whose refusal, if any, is shown as a toast."""

    def act() -> None:
        with reporting_errors():
            work()

    st.button(label, on_click=act, **arguments)


def stop(runs: Sequence[Run]) -> None:
    """Those that wait go first, or they would take the cores that the others leave."""
    for run in sorted(runs, key=lambda run: run.status is Status.RUNNING):
        workspace().runs.stop(run.id)


def resume(runs: Sequence[Run]) -> None:
    for run in runs:
        session().resume(run.id)


def stop_or_resume(run: Run) -> None:
    if run.status.active:
        action("Stop", lambda: stop([run]), key=f"stop-{run.id}")
    elif run.status is not Status.FINISHED:
        action("Resume", lambda: resume([run]), key=f"resume-{run.id}")


def search_actions(run: Run) -> None:
    stop_or_resume(run)
    with st.popover("Delete", disabled=run.status.active, key=f"delete-{run.id}"):
        action("Delete this search for good", lambda: workspace().runs.delete(run.id))


def run_row(run: Run, with_seed: bool = False) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        seed = f", seed {run.seed}" if with_seed else ""
        state = unfinished_text(run, f"{100 * run.progress:.0f} %") or (
            f"{100 * (run.test_score or 0):.1f} % test {run.measure} "
            f"in {seconds_text(run.train_seconds or 0)}"
        )
        st.progress(min(1.0, run.progress), f"**{plain(run.name)}**{seed} · {state}")
        stop_or_resume(run)


def unfinished_text(run: Run, done: str) -> str:
    """Markdown on how a run stands, with `done` for how far it has come. Empty once finished."""
    if run.status is Status.FINISHED:
        return ""
    if run.status is Status.RUNNING:
        if run.note or run.seconds_left is None:
            return message(run.note) or (done if run.progress else "starting")
        return f"{done}, {seconds_text(run.seconds_left)} left"
    colour = "red" if run.status in (Status.FAILED, Status.INTERRUPTED) else "gray"
    return f"{done} · " * bool(run.progress) + f":{colour}[{run.status}] {message(run.note)}"
