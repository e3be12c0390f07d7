"""Precision and recall, class by class."""

import streamlit as st

from convscope.palette import ACCENT
from convscope.tasks.classification.review import Review

SHARES = {
    "Precision": "Of the images given this class, the share that really belong to it.",
    "Recall": "Of the images of this class, the share that were found.",
}


def class_table(review: Review) -> None:
    columns = {
        "Class": review.classes,
        "Test images": review.support,
        "Precision": 100 * review.precision,
        "Recall": 100 * review.recall,
    }
    bars = {
        name: st.column_config.ProgressColumn(
            help=meaning, format="%.1f %%", min_value=0, max_value=100, color=ACCENT
        )
        for name, meaning in SHARES.items()
    }
    st.dataframe(columns, column_config=bars, hide_index=True)
