"""The network's totals, its problems with their ways out, and advice."""

import streamlit as st

from components.build import actions
from components.common.draft import draft
from components.common.messages import message, show_error
from convscope.analysis.advice import advise
from convscope.architecture import Fit, fit
from convscope.architecture.fixes import fixes
from convscope.units import count_text

MOST_ADVICE = 3


def totals(fitted: Fit) -> None:
    """With the change that the last edit made."""
    previous = draft().before
    if previous and fit(previous).problems:  # a mended network is set against the last whole one
        previous = next((old for old in draft().past[::-1] if not fit(old).problems), None)
    before = fit(previous) if previous and not fitted.problems else None
    with st.container(horizontal=True):
        for label, field in (("Parameters", "params"), ("MACs an image", "macs")):
            value = getattr(fitted, field)
            change = value - getattr(before, field) if before else 0
            delta = count_text(change, sign=True) if change else None
            text = "–" if fitted.problems else count_text(value)
            st.metric(
                label,
                text,
                delta,
                delta_color="off",
                help=None if fitted.problems else f"{value:,}",
            )


def findings(fitted: Fit) -> None:
    with st.container():
        if not fitted.steps:
            st.info("Click a block in the palette, or drag it in. End with a classifier.")
        for step in fitted.problems[:1]:
            show_error(step.problem)
            for fix in fixes(fitted.architecture, step):
                st.button(
                    message(fix.label),
                    icon=":material/build:",
                    on_click=actions.adopt,
                    args=(fix.result,),
                )
        for advice in advise(fitted)[:MOST_ADVICE]:
            st.warning(message(advice.text), icon=":material/lightbulb:")
