"""The five papers' own results, on a chart of their own."""

import streamlit as st

from components.common import charts
from components.common.messages import chart_text
from convscope.studies.published import published

AXES = {"Parameters": "params", "Operations, as printed": "operations"}


def published_view() -> None:
    tasks = {f"{row.data}, {row.measure}": (row.data, row.measure) for row in published()}
    with st.container(horizontal=True):
        first = list(tasks).index("CIFAR-10, top-1 accuracy")
        data, measure = tasks[st.selectbox("Task", tasks, first, width=320)]
        rows = [row for row in published() if (row.data, row.measure) == (data, measure)]
        axes = [title for title, field in AXES.items() if any(getattr(row, field) for row in rows)]
        axis = st.segmented_control("Against", axes, default=axes[0], required=True)
    field = AXES[axis]
    rows = [row for row in rows if getattr(row, field)]
    xaxis = {"title": axis, "type": "log", "tickformat": "~s"}
    chart = charts.figure(460, xaxis=xaxis, yaxis_title=f"Quoted {measure} (%)", showlegend=True)
    for source, colour in charts.colours_for(row.source for row in rows).items():
        own = [row for row in rows if row.source == source]
        unit = f" (unit: {own[0].unit})" if field == "operations" else ""
        chart.add_scatter(
            x=[getattr(row, field) for row in own],
            y=[row.score for row in own],
            text=[chart_text(row.model) for row in own],
            name=source + unit,
            mode="markers",
            marker={"size": 9, "color": colour},
            marker_symbol=["x" if row.doubtful else "circle" for row in own],
            hovertemplate=f"%{{text}}<br>%{{y}} % at %{{x:.3s}}<br>{source}{unit}<extra></extra>",
        )
    charts.show(chart)
    st.caption(
        "Quoted from the papers, not measured here. They come from full data sets and far longer "
        "training, so they do not compare with your runs. A cross marks a row with a misprint."
    )
