"""The views of a model's results on labelled images, which Review and Evaluate share."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from components.review import detections
from components.review.calibration import show_calibration
from components.review.classes import class_table
from components.review.confusion import pick_cell
from components.review.curves import show_box_curves, show_curves
from components.review.embeddings import pick_on_map
from components.review.gallery import Reviewed, gallery
from components.review.revision import revision_bar
from convscope.inference.evaluation import Evaluation
from convscope.tasks.classification.review import Review
from convscope.tasks.detection.review import DetectionReview


def _beside_gallery(pick: Callable[..., tuple[str, Any]], reviewed: Reviewed[Review]) -> None:
    chart, images = st.columns(2, gap="medium")
    with chart:
        title, chosen = pick(reviewed.review, reviewed.key)
    with images:
        gallery(reviewed, title, chosen)


VIEWS: dict[type, dict[str, Callable[[Any], None]]] = {
    Review: {
        "Mistakes": partial(_beside_gallery, pick_cell),
        "Classes": class_table,
        "Curves": show_curves,
        "Calibration": show_calibration,
        "Embedding map": partial(_beside_gallery, pick_on_map),
    },
    DetectionReview: {
        "Mistakes": detections.show_errors,
        "Classes": detections.class_table,
        "Curves": show_box_curves,
    },
}


def show_evaluation(
    evaluation: Evaluation,
    model: str,
    key: str,
    first_views: Mapping[str, Callable[[], None]] | None = None,
) -> None:
    """`model` is the name that Explain knows it by, and `key` stands for the evaluation."""
    reviewed = Reviewed(evaluation.review, evaluation.selection, model, key)
    own = VIEWS[type(evaluation.review)]
    views = dict(first_views or {})
    views |= {name: partial(show, reviewed) for name, show in own.items()}
    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    ):
        view = st.segmented_control(
            "View",
            list(views),
            default=next(iter(views)),
            required=True,
            label_visibility="collapsed",
            key=f"view-of-{len(views)}-{type(evaluation.review).__name__}",
        )
        revision_bar(evaluation.selection.data)
    views[view]()
