"""ROC and precision-recall curves, one a class."""

from collections.abc import Mapping

import numpy as np
import streamlit as st

from components.common.charts import show
from components.review.gallery import Reviewed
from convscope.charts.class_curves import class_curves_chart
from convscope.palette import GREY
from convscope.tasks.classification.review import Curve, Review
from convscope.tasks.detection.review import RECALL_STEPS, DetectionReview

MOST_CURVES = 10


def show_curves(reviewed: Reviewed[Review]) -> None:
    review = reviewed.review
    labels = _pick_weakest(
        {label: review.average_precision[label] for label in review.with_curves.tolist()},
        dict(enumerate(review.classes)),
    )
    if not labels:
        st.info("A curve needs images of a class, and of at least one other.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**ROC**, with each class's AUC")
        curves = {
            f"{review.classes[label]}: {review.auc[label]:.3f}": review.roc_curve(label)
            for label in labels
        }
        chart = class_curves_chart(curves, "False positive rate", "True positive rate")
        chance = {"color": GREY, "dash": "dot", "width": 1}
        show(chart.add_shape(type="line", x0=0, y0=0, x1=100, y1=100, line=chance))
    with right:
        st.markdown("**Precision against recall**, with each class's AUC")
        areas = review.average_precision
        curves = {
            f"{review.classes[label]}: {areas[label]:.3f}": review.precision_recall_curve(label)
            for label in labels
        }
        show(class_curves_chart(curves, "Recall", "Precision"))


def show_box_curves(reviewed: Reviewed[DetectionReview]) -> None:
    names = list(reviewed.review.precision_recall_curves)
    precisions = list(reviewed.review.precision_recall_curves.values())
    areas = {number: float(np.mean(own)) for number, own in enumerate(precisions)}
    st.markdown("**Precision against recall** at an IoU of 0.5, with each class's AP50")
    curves = {
        f"{names[number]}: {areas[number]:.3f}": Curve(RECALL_STEPS, precisions[number])
        for number in _pick_weakest(areas, dict(enumerate(names)))
    }
    show(class_curves_chart(curves, "Recall", "Precision"))


def _pick_weakest(areas: Mapping[int, float], names: Mapping[int, str]) -> list[int]:
    """All classes if they are few. Otherwise the user picks, beginning with the weakest."""
    if len(areas) <= MOST_CURVES:
        return list(areas)
    ranked = sorted(areas, key=areas.__getitem__)
    weakest = ranked[:MOST_CURVES]
    chosen = st.multiselect(
        "Classes, the weakest first",
        ranked,
        weakest,
        format_func=names.__getitem__,
        max_selections=MOST_CURVES,
    )
    return chosen or weakest
