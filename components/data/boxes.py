"""A detection data set's images with their boxes, and what the boxes are like."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from PIL import Image

from components.common.charts import figure, show
from components.common.messages import chart_text, plain
from components.data.distributions import SPLIT_NAMES
from components.data.paging import paged
from convscope.data.augmentation.options import AugmentationOptions
from convscope.data.dataset import DataSet
from convscope.data.drawing import class_colour, draw_objects
from convscope.data.objects import NO_CLASS
from convscope.data.preprocessing import to_image
from convscope.data.quality.box_survey import BoxSurvey, images_with, objects_of
from convscope.palette import ACCENT, SERIES
from convscope.tasks.detection.preview import augmented

A_ROW = 4
A_ROW_IF_SMALL = 6
SMALL_SIDE = 256
ROWS_A_PAGE = 2
PAGE_PIXELS = 1500
MOST_POINTS = 3000
EVERY_IMAGE = NO_CLASS - 1


def with_boxes(
    data: DataSet, split: str, position: int, side: int, named: bool = True
) -> Image.Image:
    part = data.splits[split]
    picture = to_image(part.images[position])
    names = data.classes if named else ()
    return draw_objects(picture, objects_of(part)[position], names, side)


def boxed_samples(data: DataSet) -> None:
    choices = {EVERY_IMAGE: "Every image", **dict(enumerate(data.classes)), NO_CLASS: "No objects"}
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.segmented_control(
            "Split",
            SPLIT_NAMES,
            default="train",
            required=True,
            label_visibility="collapsed",
            format_func=lambda split: SPLIT_NAMES[split].title(),
        )
        label = st.selectbox(
            "Showing",
            choices,
            format_func=choices.__getitem__,
            label_visibility="collapsed",
            width=220,
        )
        named = st.toggle("Class names", True)
        split = data.splits[name]
        positions = np.arange(len(split)) if label == EVERY_IMAGE else images_with(split, label)
        st.caption(f"{len(positions):,} of {len(split):,} images", width="content")
    a_row = _a_row(data)
    for start in paged(range(0, len(positions), a_row), ROWS_A_PAGE, f"boxes-{name}-{label}"):
        columns = st.columns(a_row, gap="xsmall")
        for column, position in zip(columns, positions[start : start + a_row], strict=False):
            picture = with_boxes(data, name, position, PAGE_PIXELS // a_row, named)
            file = None if split.names is None else plain(split.names[position].rpartition("/")[2])
            column.image(picture, file, width="stretch")


def augmented_samples(data: DataSet, options: AugmentationOptions) -> None:
    a_row = _a_row(data)
    examples = augmented(data, options, a_row * ROWS_A_PAGE)
    for start in range(0, len(examples), a_row):
        columns = st.columns(a_row, gap="xsmall")
        for column, (image, objects) in zip(columns, examples[start:], strict=False):
            column.image(draw_objects(image, objects, side=PAGE_PIXELS // a_row), width="stretch")


def _a_row(data: DataSet) -> int:
    return A_ROW if max(data.outline.shape) > SMALL_SIDE else A_ROW_IF_SMALL


def box_charts(data: DataSet) -> None:
    survey = BoxSurvey.of(data)
    charts = {
        "Box sizes": _sizes(survey, data.classes),
        "Objects an image": _crowding(survey),
        "Where the centres lie": _centres(survey),
    }
    for column, (title, chart) in zip(st.columns([4, 3, 3]), charts.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            show(chart)
    width, height = np.median(survey.sizes, axis=0)
    notes = [f"The median box is {width:.0f} × {height:.0f} px, as stored."]
    if survey.unscored:
        notes.append(
            f"Objects marked difficult or crowd ({survey.unscored:,}) are not scored, and are "
            "drawn with a thin line."
        )
    st.caption(" ".join(notes))


def _sizes(survey: BoxSurvey, classes: tuple[str, ...]) -> go.Figure:
    chart = figure(
        xaxis={"title": "Width (px)", "rangemode": "tozero"},
        yaxis={"title": "Height (px)", "rangemode": "tozero"},
        showlegend=len(classes) <= len(SERIES),
        legend_itemsizing="constant",
    )
    for label, name in enumerate(classes[:MOST_POINTS]):
        widths, heights = survey.sizes_of(label, max(1, MOST_POINTS // len(classes))).T
        chart.add_scatter(
            x=widths,
            y=heights,
            name=chart_text(name),
            mode="markers",
            marker={"size": 4, "color": class_colour(label), "opacity": 0.55},
            hovertemplate="%{x:.0f} × %{y:.0f} px",
        )
    return chart


def _crowding(survey: BoxSurvey) -> go.Figure:
    step = 1 if len(survey.crowding) < 10 else None
    chart = figure(xaxis={"title": "Objects", "dtick": step}, yaxis_title="Images")
    return chart.add_bar(
        y=survey.crowding,
        marker_color=ACCENT,
        hovertemplate="%{y:,} images with %{x} objects<extra></extra>",
    )


def _centres(survey: BoxSurvey) -> go.Figure:
    axis = {"visible": False, "constrain": "domain"}
    chart = figure(xaxis=axis, yaxis=axis | {"autorange": "reversed", "scaleanchor": "x"})
    return chart.add_heatmap(
        z=survey.centres,
        zmin=0,
        colorscale="Viridis",
        colorbar={"thickness": 10},
        hovertemplate="%{z:,} objects<extra></extra>",
    )
