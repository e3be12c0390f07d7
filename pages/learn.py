import streamlit as st

from components.common.frame import heading
from components.common.server import workspace
from components.learn.experiment import experiment_panel
from components.learn.further import further_steps
from components.learn.kernel import kernel_form
from components.learn.picker import pick_lesson
from components.learn.predicting import prediction_form
from components.learn.prose import explanation, introduction
from components.learn.result import pick_outcome, show_result, waiting_result
from convscope.lessons.attempts import attempt_at

heading("Learn", "Predict what will happen, run the experiment, and see whether you were right.")
lesson = pick_lesson()

with st.container(key="lesson"):
    reading, doing = st.columns(2, gap="large")
    with reading:
        introduction(lesson)
    with doing:
        asking = st.container(border=True)
        trying = st.container(border=True)
    if "kernel" in lesson.probes:
        with trying:
            kernel_form(lesson)
    attempt = attempt_at(workspace(), lesson)
    with asking:
        prediction_form(lesson, attempt)
        if not attempt.revealed:
            waiting_result(lesson, attempt)

    if attempt.revealed and (outcome := pick_outcome(lesson, attempt)):
        show_result(lesson, attempt, outcome)
        why, onward = st.columns([3, 2], gap="large")
        with why:
            explanation(lesson)
        with onward:
            further_steps(lesson, outcome)

    if lesson.experiment.arms:
        with trying:  # last, so that the page is whole while it measures
            experiment_panel(lesson)
