"""The test images on a map on which those that the network finds alike lie together."""

import numpy as np
import streamlit as st

from components.common.charts import colours_for, figure, show
from components.common.messages import chart_text
from convscope.tasks.classification.review import Review

MOST_IN_LEGEND = 20
NEIGHBOURS = 8


def pick_on_map(review: Review, key: str) -> tuple[str, np.ndarray]:
    """A title and the images around the chosen point, or else the most confident mistakes."""
    with st.spinner("Laying out the map…"):
        shown, places = review.map
    hidden = {"visible": False}
    chart = figure(
        380, xaxis=hidden, yaxis=hidden, showlegend=len(review.present) <= MOST_IN_LEGEND
    )
    colours = colours_for(review.classes)
    labels = review.split.labels[shown]
    for label in np.unique(labels):
        name = review.classes[label]
        common = {"name": chart_text(name), "legendgroup": str(label), "mode": "markers"}
        marker = {"color": colours[name], "size": 7 if len(shown) > 200 else 11}
        own = np.flatnonzero(labels == label)
        hovers = [
            chart_text(f"{name}, predicted as {review.classes[predicted]}")
            for predicted in review.predicted[shown[own]]
        ]
        # The legend would otherwise show the first point's symbol, which may be a cross.
        chart.add_scatter(x=[None], y=[None], marker=marker, **common)
        symbols = np.where(review.right[shown[own]], "circle", "x").tolist()
        chart.add_scatter(
            x=places[own, 0].tolist(),
            y=places[own, 1].tolist(),
            hovertext=hovers,
            hoverinfo="text",
            marker=marker | {"symbol": symbols},
            showlegend=False,
            **common,
        )
    event = show(chart, on_select="rerun", selection_mode="points", key=f"map-{key}")
    st.caption("A t-SNE map of what the classifier sees. Crosses are mistakes. Click a point.")
    for point in event.selection.points:
        return "This image and its neighbours", review.near((point["x"], point["y"]), NEIGHBOURS)
    return "Most confident mistakes", review.mistakes()
