"""Confidence against accuracy."""

import numpy as np
import plotly.graph_objects as go

from components.common.charts import figure
from convscope.palette import ACCENT, GREY
from convscope.tasks.classification.review import Calibration


def calibration_chart(calibration: Calibration) -> go.Figure:
    axis = {"range": [0, 104], "ticksuffix": " %"}
    chart = figure(380, xaxis=axis | {"title": "Confidence"}, yaxis=axis | {"title": "Accuracy"})
    chart.add_scatter(
        x=[0, 100], y=[0, 100], mode="lines", line={"color": GREY, "dash": "dot", "width": 1},
        name="Perfect calibration", hoverinfo="skip",
    )  # fmt: skip
    sizes = 6 + 18 * np.sqrt(calibration.images / calibration.images.max())
    return chart.add_scatter(
        x=100 * calibration.confidence, y=100 * calibration.accuracy, mode="lines+markers",
        customdata=calibration.images, name="This run", line={"color": ACCENT},
        marker={"size": sizes, "opacity": 1},
        hovertemplate="%{customdata:,} images: %{x:.0f} % sure, %{y:.0f} % right<extra></extra>",
    )  # fmt: skip
