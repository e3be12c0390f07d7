"""Buttons that carry a lesson's network or run to another page."""

import streamlit as st

from components.common.choices import DATA, RUN, remember
from components.common.draft import draft
from components.common.messages import message, plain
from components.common.model_picker import follow_run
from components.common.server import workspace
from convscope.lessons.bench import blueprints_of
from convscope.lessons.lesson import Lesson, Step
from convscope.lessons.outcome import Outcome
from convscope.workspace import Run


def further_steps(lesson: Lesson, outcome: Outcome) -> None:
    if lesson.further:
        st.subheader("Go further", anchor=False)
    for index, step in enumerate(lesson.further):
        run = _run_of(step, outcome)
        ready = bool(step.arm if step.page == "build" else run)
        label = f"**{step.page.title()}:** {message(step.text)}"
        icon = ":material/arrow_forward:"
        key = f"further-{index}"
        if st.button(label, key, icon=icon, disabled=not ready, wrap=True):
            _carry(lesson, step, run)
            st.switch_page(f"pages/{step.page}.py")
        if not ready:
            st.caption("This needs trained networks. Run the experiment yourself first.")


def _run_of(step: Step, outcome: Outcome) -> Run | None:
    ids = [*outcome.runs.get(step.arm or "", ()), *filter(None, [step.run])]
    return next(filter(None, map(workspace().runs.find, ids)), None)


def _carry(lesson: Lesson, step: Step, run: Run | None) -> None:
    if step.page == "build" and step.arm:
        remember(DATA, lesson.experiment.data)
        network = blueprints_of(workspace(), lesson.experiment)[
            step.arm
        ].source.require_architecture()
        if kept := draft().open(network):
            st.toast(f"Your earlier network was saved as {plain(kept)}.")
    elif run:
        remember(RUN, run.id)
        follow_run(step.page)
