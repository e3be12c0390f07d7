"""The confusion matrix, whose cells can be clicked."""

import numpy as np
import streamlit as st

from components.common.charts import show
from components.common.messages import plain
from convscope.charts.confusion import MOST_CLASSES, confusion_chart
from convscope.tasks.classification.review import Review


def pick_cell(review: Review, key: str) -> tuple[str, np.ndarray]:
    """A title and the images of the chosen cell, or else of the most confident mistakes."""
    classes = review.most_confused(MOST_CLASSES)
    ink = "white" if st.context.theme.type == "dark" else "black"
    chart = confusion_chart(review, classes, ink)
    event = show(chart, on_select="rerun", selection_mode="points", key=f"cell-{key}")
    part = f"The {len(classes)} most confused classes. " * (len(classes) == MOST_CLASSES)
    st.caption(f"{part}Numbers are images. Click a cell to see them, and again to go back.")
    for point in event.selection.points:
        truth, predicted = classes[int(point["y"])], classes[int(point["x"])]
        first, second = (plain(review.classes[index]) for index in (truth, predicted))
        title = f"{first}, recognised" if truth == predicted else f"{first}, taken for {second}"
        return title, review.cell(truth, predicted)
    return "Most confident mistakes", review.mistakes()
