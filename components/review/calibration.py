"""Confidence against accuracy."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from components.common.charts import figure, show
from components.review.gallery import Reviewed
from convscope.palette import ACCENT, GREY
from convscope.tasks.classification.review import Calibration, Review


def show_calibration(reviewed: Reviewed[Review]) -> None:
    calibration = reviewed.review.calibration
    chart, words = st.columns([2, 1], gap="medium")
    with chart:
        show(_chart(calibration))
    words.metric("Expected calibration error", f"{100 * calibration.error:.1f} points")
    words.caption(
        "Of the answers that a well-calibrated network gives with a confidence of 80\u00a0%, that "
        "share is right. Below the diagonal it is too sure of itself, and above it too modest, as "
        "label smoothing makes it. Larger points stand for more images."
    )


def _chart(calibration: Calibration) -> go.Figure:
    axis = {"range": [0, 104], "ticksuffix": " %"}
    chart = figure(380, xaxis=axis | {"title": "Confidence"}, yaxis=axis | {"title": "Accuracy"})
    chart.add_scatter(
        x=[0, 100],
        y=[0, 100],
        mode="lines",
        line={"color": GREY, "dash": "dot", "width": 1},
        name="Perfect calibration",
        hoverinfo="skip",
    )
    sizes = 6 + 18 * np.sqrt(calibration.images / calibration.images.max())
    return chart.add_scatter(
        x=100 * calibration.confidence,
        y=100 * calibration.accuracy,
        mode="lines+markers",
        customdata=calibration.images,
        name="This model",
        line={"color": ACCENT},
        marker={"size": sizes, "opacity": 1},
        hovertemplate="%{customdata:,} images: %{x:.0f} % sure, %{y:.0f} % right<extra></extra>",
    )
