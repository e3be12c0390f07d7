"""A finished detector's results on its test images."""

import numpy as np
import streamlit as st
from PIL import Image

from components.common.messages import plain
from convscope.data.drawing import draw_boxes
from convscope.data.preprocessing import to_image
from convscope.palette import SERIES
from convscope.studies.tables import DETECTION_SCORES
from convscope.tasks.detection.review import DetectionReview
from convscope.workspace import Run

MOST_IMAGES, SIDE = 8, 360
WRONG, MISSED = SERIES[1], SERIES[0]
MEANINGS = {
    "map50": "Mean average precision, where a box is right if it overlaps its object by 50 %.",
    "map75": "The same, for an overlap of 75 %.",
    "map50_95": "The mean over ten thresholds of overlap, from 50 to 95 %.",
    "precision": "Of the boxes surer than 0.5, the share that find an object.",
    "recall": "Of the objects, the share that a box surer than 0.5 finds.",
}


def detection_scores(run: Run) -> None:
    with st.container(horizontal=True):
        for key, name in DETECTION_SCORES.items():
            st.metric(name, f"{100 * (getattr(run, f'test_{key}') or 0):.1f} %", help=MEANINGS[key])


def detection_views(review: DetectionReview) -> None:
    percent = st.column_config.NumberColumn
    names = {"ap50": "AP50", "ap75": "AP75", "ap50_95": "AP50:95"}
    columns = {key: percent(name, format="percent") for key, name in names.items()}
    st.dataframe(review.by_class, column_config={"label": "Class", "objects": "Objects", **columns})
    st.markdown(
        f"**{len(review.errors):,} of {len(review.split):,} images have errors**, the worst first. "
        "A box with a confidence is a wrong one. A box marked *missed* is an object that was not "
        "found."
    )
    with st.container(horizontal=True):
        for index, wrong, missed in review.errors[:MOST_IMAGES]:
            st.image(_marked(review, index, wrong, missed), plain(review.name(index)), width=300)


def _marked(
    review: DetectionReview, index: int, wrong: np.ndarray, missed: np.ndarray
) -> Image.Image:
    found, classes = review.found[index], review.classes
    labels = [f"{classes[found.classes[row]]} {found.scores[row]:.2f}" for row in wrong]
    labels += [f"{classes[int(kind)]} missed" for kind in missed[:, 0]]
    boxes = np.concatenate([found.boxes.numpy()[wrong], missed[:, 1:5]])
    colours = [WRONG] * len(wrong) + [MISSED] * len(missed)
    return draw_boxes(to_image(review.split.images[index]), boxes, labels, colours, side=SIDE)
