"""The confusion matrix."""

import numpy as np
import plotly.graph_objects as go

from convscope.charts.base import chart_text, figure
from convscope.palette import ACCENT, SERIES
from convscope.tasks.classification.review import Review

MOST_CLASSES = 20
LONGEST_TICK = 18
WRONG = SERIES[5]
SHADES = [[0, WRONG], [0.5, "rgba(140,140,140,0.08)"], [1, ACCENT]]


def confusion_chart(review: Review, classes: np.ndarray, ink: str = "black") -> go.Figure:
    counts = review.confusion(classes)
    side = len(classes)
    names = [review.classes[index] for index in classes]
    ticks = [chart_text(n[: LONGEST_TICK - 1] + "…" if len(n) > LONGEST_TICK else n) for n in names]
    axis = {
        "tickvals": list(range(side)),
        "ticktext": ticks,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
    chart = figure(
        380,
        xaxis=axis | {"title": "Predicted", "range": [-0.5, side - 0.5]},
        yaxis=axis | {"title": "True class", "range": [side - 0.5, -0.5]},
        hoverdistance=200 // side,
        showlegend=False,
    )
    # The root keeps rare mistakes visible beside a full diagonal.
    shades = 0.8 * np.sqrt(counts / review.support[classes].clip(1)[:, None])
    chart.add_heatmap(
        z=shades * (2 * np.eye(side) - 1),
        zmin=-1,
        zmax=1,
        colorscale=SHADES,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    # Plotly cannot select a heatmap's cells, so an unseen marker lies on each.
    rows, columns = np.nonzero(counts)
    hovers = [
        chart_text(f"{names[row]}, predicted as {names[column]}: {counts[row, column]:,}")
        for row, column in zip(rows, columns, strict=True)
    ]
    font = {"size": 15 - side // 4, "color": ink}
    return chart.add_scatter(
        x=columns.tolist(),
        y=rows.tolist(),
        text=[str(n) for n in counts[rows, columns]],
        hovertext=hovers,
        hoverinfo="text",
        mode="markers+text",
        textfont=font,
        unselected={"textfont": {"color": ink}},
        marker={"symbol": "square", "size": 260 / side, "color": "rgba(0,0,0,0)"},
    )
