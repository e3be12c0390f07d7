"""The scores, class by class."""

import streamlit as st

from components.review.gallery import Reviewed
from convscope.palette import ACCENT
from convscope.tasks.classification.review import Review

SHARES = {
    "precision": ("Precision", "Of the images given this class, the share that belong to it."),
    "recall": ("Recall", "Of the images of this class, the share that were found."),
    "f1": ("F1", "The harmonic mean of precision and recall."),
    "auc": ("ROC AUC", "The area under the class's ROC curve."),
    "average_precision": ("PR AUC", "The area under its precision-recall curve."),
}


def class_table(reviewed: Reviewed[Review]) -> None:
    bars = {
        key: st.column_config.ProgressColumn(name, help=meaning, format="percent", color=ACCENT)
        for key, (name, meaning) in SHARES.items()
    }
    rows = reviewed.review.by_class(reviewed.review.present)
    st.dataframe(rows, column_config={"label": "Class", "images": "Images", **bars})
