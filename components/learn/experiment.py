"""Running a lesson's experiment, and following it."""

from statistics import fmean

import streamlit as st

from components.common.messages import message, plain, showing_errors
from components.common.run_controls import action, redrawn, resume, stop
from components.common.server import session, workspace
from convscope.lessons.attempts import Attempt, attempt_at, note
from convscope.lessons.lesson import Lesson
from convscope.lessons.running import conclude, pending_runs, start
from convscope.workspace import Status


def experiment_panel(lesson: Lesson) -> None:
    attempt = attempt_at(workspace(), lesson)
    st.subheader("Experiment", anchor=False)
    if not attempt.pending:
        _offer(lesson, attempt)
        return
    runs = pending_runs(workspace(), lesson)
    if any(run.status.active for run in runs):
        redrawn(lambda: _follow(lesson), runs)
        return
    if unfinished := [run for run in runs if run.status is not Status.FINISHED]:
        first = unfinished[0]
        st.warning(
            f"{len(unfinished)} of {len(runs)} runs did not finish: "
            f"{plain(first.name)} is {first.status}. {message(first.note)}"
        )
    else:
        _measure(lesson)
    with st.container(horizontal=True):
        if unfinished:
            action("Resume", lambda: resume(unfinished), type="primary")
        action("Give up this try", lambda: note(workspace(), lesson, pending={}))


def _offer(lesson: Lesson, attempt: Attempt) -> None:
    experiment = lesson.experiment
    slot = st.container()
    count = len(experiment.arms) * experiment.seeds
    if lesson.trains:
        slot.caption(
            f"It trains {count} runs on {plain(experiment.data)}, with seeds of your own. They go "
            "on if you leave this page, and appear on Compare."
        )
    else:
        slot.caption("It measures the networks on this machine, and trains nothing.")
    with st.container(horizontal=True):
        again = "Run it again" if attempt.outcome else "Run it yourself"
        style = "primary" if attempt.revealed and not attempt.outcome else "secondary"
        pressed = st.button(again, icon=":material/play_arrow:", type=style)  # type: ignore[arg-type]
        adding = bool(lesson.trains and attempt.outcome) and st.button(
            "Add more seeds", icon=":material/add:", help="More seeds narrow the interval."
        )
    if pressed and not lesson.trains:
        _measure(lesson)
    elif pressed or adding:
        with showing_errors(), st.spinner("Planning the runs…"):
            start(workspace(), session().submit, lesson, adding=adding)
            st.rerun()


def _follow(lesson: Lesson) -> None:
    runs = pending_runs(workspace(), lesson)
    active = [run for run in runs if run.status.active]
    if not active:
        st.rerun()
    done = fmean(min(1.0, run.progress) for run in runs)
    st.progress(done, f"Training: {len(runs) - len(active)} of {len(runs)} runs have ended")
    running = [run for run in active if run.status is Status.RUNNING]
    states = (message(r.note) or f"{plain(r.name)}: {100 * r.progress:.0f} %" for r in running)
    st.caption(" · ".join(states) or message(active[0].note) or "Waiting in the queue")
    st.button("Stop", icon=":material/stop:", on_click=stop, args=(active,))


def _measure(lesson: Lesson) -> None:
    bar = st.progress(0.0, "Measuring")

    def report(done: float) -> None:
        bar.progress(min(1.0, done), f"Measuring: {100 * done:.0f} %")

    with showing_errors():
        conclude(workspace(), session().workers, lesson, progress=report)
        st.rerun()
    bar.empty()
