"""A finished run's results on its test images, and the likely errors in its data's labels."""

from functools import partial

import streamlit as st

from components.common.messages import message
from components.common.server import workspace
from components.review.label_errors import label_errors
from components.review.scores import show_scores
from components.review.views import show_evaluation
from convscope.tasks import task_infos
from convscope.workspace import Run
from convscope.workspace.reviews import evaluation_of


def review_run(run: Run) -> None:
    if run.test_score is None:
        st.info("This model has no test images of its own. Evaluate it on the Predict page.")
        return
    scores = st.container()
    with st.spinner("Predicting the test images…"):
        evaluation = evaluation_of(workspace(), run)
    stored = {metric.key: run.score(metric.key) for metric in task_infos()[run.task].metrics}
    with scores:
        own = evaluation.review.scores if evaluation else {}
        show_scores(own | stored, run.test_images, "test images")
    if evaluation is None:
        note = (
            f"The images of `{run.data}` that this run was tested on are not in this workspace, "
            "so its mistakes cannot be shown. Import the same images on the Data page to see them."
        )
        st.info(message(note), icon=":material/hide_image:")
        return
    if evaluation.images != run.test_images:
        st.caption(f"The views below use a sample of {evaluation.images:,} test images.")
    search = partial(label_errors, run, evaluation.selection.data)
    show_evaluation(evaluation, run.id, f"review-{run.id}", {"Label errors": search})
