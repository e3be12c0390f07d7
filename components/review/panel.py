"""A finished run's results on its test images."""

import streamlit as st

from components.common.charts import show
from components.common.messages import message
from components.common.server import workspace
from components.review.calibration import calibration_chart
from components.review.classes import class_table
from components.review.confusion import pick_cell
from components.review.detections import detection_scores, detection_views
from components.review.embeddings import pick_on_map
from components.review.gallery import gallery
from convscope.tasks.classification.review import Review, accuracy_interval
from convscope.workspace import Run
from convscope.workspace.reviews import detection_review_of, review_of

VIEWS = ("Mistakes", "Classes", "Calibration", "Embedding map")


def review_run(run: Run) -> None:
    if run.task == "detection":
        _review_detector(run)
        return
    if run.test_score is None:
        st.info("A run can be reviewed once it has finished.")
        return
    top = st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    )
    with top:
        _accuracy(run.test_score, run.test_images)
    with st.spinner("Classifying the test images…"):
        review = review_of(workspace(), run)
    if review is None:
        _say_images_are_missing(run)
        return
    if len(review.split) != run.test_images:
        st.caption(f"The views below use a sample of {len(review.split):,} test images.")
    view = top.segmented_control(
        "View", VIEWS, default=VIEWS[0], required=True, label_visibility="collapsed", key="review"
    )
    if view == "Classes":
        class_table(review)
    elif view == "Calibration":
        _calibration(review)
    else:
        chart, images = st.columns(2, gap="medium")
        with chart:
            title, chosen = (pick_cell if view == "Mistakes" else pick_on_map)(review, run.id)
        with images:
            gallery(run, review, title, chosen)


def _review_detector(run: Run) -> None:
    detection_scores(run)
    with st.spinner("Looking for objects in the test images…"):
        review = detection_review_of(workspace(), run)
    if review is None:
        _say_images_are_missing(run)
    else:
        detection_views(review)


def _say_images_are_missing(run: Run) -> None:
    note = (
        f"The images of `{run.data}` that this run was tested on are not in this workspace, so "
        "its mistakes cannot be shown. Import the same images on the Data page to see them."
    )
    st.info(message(note), icon=":material/hide_image:")


def _accuracy(accuracy: float, images: int | None) -> None:
    text = f"**Test accuracy {100 * accuracy:.1f} %**"
    if images:
        low, high = accuracy_interval(accuracy, images)
        interval = f"95 % interval {100 * low:.1f}–{100 * high:.1f} %, from {images:,} images"
        text += f" &nbsp; :gray[{interval}]"
    st.markdown(
        text,
        width="content",
        help="The interval is how far another sample of test images could move it.",
    )


def _calibration(review: Review) -> None:
    chart, words = st.columns([2, 1], gap="medium")
    with chart:
        show(calibration_chart(review.calibration))
    words.metric("Expected calibration error", f"{100 * review.calibration.error:.1f} points")
    words.caption(
        "Of the answers that a well-calibrated network gives with a confidence of 80\u00a0%, that "
        "share is right. "
        "Below the diagonal it is too sure of itself, and above it too modest, as label smoothing "
        "makes it. Larger points stand for more images."
    )
