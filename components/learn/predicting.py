"""The prediction, which is made before any result is shown."""

import streamlit as st

from components.common.messages import message
from components.common.server import workspace
from convscope.lessons.attempts import Attempt, note
from convscope.lessons.lesson import Lesson


def prediction_form(lesson: Lesson, attempt: Attempt) -> None:
    key = f"prediction-{lesson.id}"
    choices = lesson.prediction.choices

    def keep(**changes: object) -> None:
        note(workspace(), lesson, **changes)

    st.subheader("Predict", anchor=False)
    st.session_state[key] = attempt.choice
    st.radio(
        message(lesson.prediction.ask),
        range(len(choices)),
        None,
        key=key,
        format_func=lambda index: message(choices[index].text),
        disabled=attempt.revealed,
        on_change=lambda: keep(choice=st.session_state[key]),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if attempt.revealed:
            st.button(
                "Hide the result and predict again",
                icon=":material/visibility_off:",
                on_click=lambda: keep(revealed=False, choice=None),
            )
            return
        st.button(
            "Check my prediction",
            type="primary",
            disabled=attempt.choice is None,
            on_click=lambda: keep(revealed=True),
        )
        st.button(
            "Just show the result",
            type="tertiary",
            on_click=lambda: keep(revealed=True, choice=None),
        )
