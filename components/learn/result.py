"""The result, whose it is, and what it says of the prediction."""

import streamlit as st

from components.common import charts
from components.common.messages import message, plain
from components.learn.exhibits import show_exhibits
from components.learn.verdict_chart import verdict_chart
from convscope.lessons.attempts import Attempt
from convscope.lessons.catalogue import shipped_outcome
from convscope.lessons.checking import HEADLINES, answer_text, find
from convscope.lessons.lesson import Lesson
from convscope.lessons.outcome import Outcome

OWN, SHIPPED = "Your own result", "The result that ships"
NOTICES = {
    "held": (st.success, ":material/check_circle:"),
    "failed": (st.warning, ":material/lightbulb:"),
    "open": (st.info, ":material/balance:"),
}


def waiting_result(lesson: Lesson, attempt: Attempt) -> None:
    if attempt.outcome:
        st.caption("Your own result is ready. It stays hidden until you have predicted.")
    elif shipped_outcome(lesson):
        st.caption("A result ships with this lesson. It stays hidden until you have predicted.")


def pick_outcome(lesson: Lesson, attempt: Attempt) -> Outcome | None:
    """Returns the user's own result where there is one. Its label always says whose it is."""
    both = {OWN: attempt.outcome, SHIPPED: shipped_outcome(lesson)}
    outcomes = {label: outcome for label, outcome in both.items() if outcome}
    if not outcomes:
        st.info("No result ships with this lesson. Run the experiment to get one.")
        return None
    label = next(iter(outcomes))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Result", anchor=False, width="content")
        if len(outcomes) > 1:
            label = st.segmented_control(
                "Whose result",
                outcomes,
                default=OWN,
                required=True,
                label_visibility="collapsed",
                key=f"whose-{lesson.id}-{outcomes[OWN].made}",
            )
        else:
            st.badge(label, color="gray" if label == SHIPPED else "primary")
        origin = "Measured beforehand, on another machine" if label == SHIPPED else "Measured here"
        st.caption(f"{origin}: {plain(outcomes[label].conditions)}.")
    return outcomes[label]


def show_result(lesson: Lesson, attempt: Attempt, outcome: Outcome) -> None:
    prediction = lesson.prediction
    # The result that ships is of the lesson's kernel, and says nothing of a prediction for another.
    other_kernel = attempt.kernel not in (None, lesson.experiment.kernel)
    choice = None if other_kernel and outcome != attempt.outcome else attempt.choice
    finding = find(prediction, outcome)
    text = message(f"{finding.text} {answer_text(prediction, finding)}")
    words, chart = st.columns(2, gap="large", vertical_alignment="center")
    with words:
        if choice is None:
            st.info(text, icon=":material/science:")
        else:
            verdict = finding.verdict(choice)
            notice, icon = NOTICES[verdict]
            notice(f"**{HEADLINES[verdict]}** {text}", icon=icon)
    with chart:
        charts.show(verdict_chart(prediction, finding, choice), key="lesson-verdict")
    show_exhibits(lesson, outcome)
