"""A detector's results on labelled images."""

import numpy as np
import streamlit as st
from PIL import Image

from components.common.messages import plain
from components.review.gallery import COLUMNS, Reviewed, cards
from components.review.revision import label_control
from convscope.data.drawing import draw_boxes
from convscope.data.preprocessing import to_image
from convscope.palette import SERIES
from convscope.tasks.detection.review import DetectionReview

SIDE = 360
WRONG = SERIES[1]
MISSED = SERIES[0]


def class_table(reviewed: Reviewed[DetectionReview]) -> None:
    names = {"ap50": "AP50", "ap75": "AP75", "ap50_95": "AP50:95"}
    shares = {key: st.column_config.NumberColumn(names[key], format="percent") for key in names}
    st.dataframe(
        reviewed.review.by_class, column_config={"label": "Class", "objects": "Objects", **shares}
    )


def show_errors(reviewed: Reviewed[DetectionReview]) -> None:
    review = reviewed.review
    st.markdown(
        f"**{len(review.errors):,} of {len(review.split):,} images have errors**, the worst first. "
        "A box with a confidence is a wrong one. A box marked *missed* is an object that was not "
        "found."
    )
    for index, wrong, missed in cards(review.errors, COLUMNS, f"errors-{reviewed.key}"):
        st.image(_marked(review, index, wrong, missed), width="stretch")
        label_control(reviewed.selection.data, reviewed.selection.positions[index])
        st.caption(plain(review.name(index)))


def _marked(
    review: DetectionReview, index: int, wrong: np.ndarray, missed: np.ndarray
) -> Image.Image:
    found = review.found[index]
    labels = [f"{review.classes[found.classes[row]]} {found.scores[row]:.2f}" for row in wrong]
    labels += [f"{review.classes[int(kind)]} missed" for kind in missed[:, 0]]
    boxes = np.concatenate([found.boxes.numpy()[wrong], missed[:, 1:5]])
    colours = [WRONG] * len(wrong) + [MISSED] * len(missed)
    return draw_boxes(to_image(review.split.images[index]), boxes, labels, colours, side=SIDE)
