"""How the images are spread over classes, splits and sizes."""

import numpy as np
import streamlit as st

from components.common.charts import figure, show
from components.common.messages import chart_text, message
from convscope.data.dataset import SPLITS, DataSet
from convscope.palette import ACCENT, SERIES

SPLIT_NAMES = dict(zip(SPLITS, ("training", "validation", "test"), strict=True))
MOST_CLASSES = 100
MOST_SIZES = 2000
BAR_PIXELS = 26


def class_counts(data: DataSet) -> None:
    counts = data.class_counts
    classes = data.outline.classes
    counted = "objects" if data.has_objects else "images"
    shown = np.sort(np.argsort(counts.sum(0), kind="stable")[:MOST_CLASSES])
    places = list(range(len(shown)))
    names = [chart_text(classes[index]) for index in shown]
    chart = figure(
        110 + BAR_PIXELS * max(5, len(shown)),
        barmode="stack",
        xaxis_title=counted.title(),
        yaxis={"tickvals": places, "ticktext": names, "autorange": "reversed"},
        legend_traceorder="normal",
    )
    for name, row, colour in zip(SPLIT_NAMES.values(), counts, SERIES, strict=False):
        chart.add_bar(
            x=row[shown],
            y=places,
            orientation="h",
            name=name.title(),
            marker_color=colour,
            texttemplate="%{x:,}",
            textangle=0,
            hovertemplate=f"%{{x:,}} {counted}",
        )
    show(chart)
    notes = [f"These are the {len(shown)} smallest classes."] * (len(shown) < len(classes))
    if origin := data.report.origin:
        notes.append(f"The labels come from {origin}.")
    if made := [SPLIT_NAMES[name] for name in SPLITS if name in data.report.made_splits]:
        notes.append(f"The {' and '.join(made)} images were set aside from each class alike.")
    st.caption(message(" ".join(notes)))


def image_sizes(data: DataSet) -> None:
    _, height, width = data.outline.shape
    sizes = np.array(data.report.sizes or [(width, height, sum(data.counts.values()))])
    if len(sizes) == 1:
        st.markdown(f"Every image came at **{sizes[0, 0]:,} × {sizes[0, 1]:,} px**.")
    else:
        widths, heights, counts = sizes[:MOST_SIZES].T
        chart = figure(
            xaxis={"title": "Width (px)", "rangemode": "tozero"},
            yaxis={"title": "Height (px)", "rangemode": "tozero"},
        )
        marker = {"size": 8 + 26 * np.sqrt(counts / counts.max()), "color": ACCENT, "opacity": 0.6}
        chart.add_scatter(
            x=widths,
            y=heights,
            customdata=counts,
            mode="markers",
            marker=marker,
            hovertemplate="%{x} × %{y} px: %{customdata:,} images<extra></extra>",
        )
        show(chart)
    padding = ", on a grey ground where its proportions differ" * data.has_objects
    st.caption(f"Each is stored whole, without cropping, at {width} × {height} px{padding}.")
