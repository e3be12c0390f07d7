"""Several models' scores as their images are spoilt, on one chart."""

from functools import partial

import plotly.graph_objects as go
import streamlit as st
from plotly.subplots import make_subplots

from components.common.charts import colours_for, figure, show
from components.common.messages import chart_text, message
from components.common.model_picker import Chosen, load, model_labels
from components.common.server import workspace
from components.predict.evaluation import load_for, pick_labelled
from components.review.working import work_on_images
from convscope.analysis.summary import summarise
from convscope.api.evaluating import measure_robustness
from convscope.inference.chart import PANELS_A_ROW, as_file
from convscope.inference.corruptions import CORRUPTIONS
from convscope.inference.robustness import IMAGES, Robustness
from convscope.palette import GREY

SAMPLES = (20, 50, 100, 200, 500, 1000, 2000)
DEFAULT_MACS = 4 * 10**9  # of one pass over the sample that the page opens on
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")


def show_robustness(chosen: Chosen) -> None:
    labels = model_labels(task=chosen.model.blueprint.task, int8=True)
    macs = max(1, summarise(chosen.model.blueprint).macs)
    affordable = [
        count for count in SAMPLES if count <= IMAGES and count * macs <= DEFAULT_MACS
    ] or SAMPLES[:1]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reference = pick_labelled(chosen)
        others = st.multiselect(
            "Compare with",
            [name for name in labels if name != chosen.name],
            format_func=labels.__getitem__,
            max_selections=len(SYMBOLS) - 1,
            placeholder="Other networks",
            key=f"robustness-beside-{chosen.name}",
            persist_state="session",
        )
        images = st.selectbox("Images", SAMPLES, SAMPLES.index(affordable[-1]), width=110)
    data = load_for(chosen, reference)
    if data is None:
        return
    models = [chosen, *map(load, others)]
    found = work_on_images(
        "Spoiling and scoring the images",
        ("robustness", *(one.key for one in models), data.fingerprint, data.outline, images),
        [one.model for one in models],
        lambda progress: measure_robustness(
            [one.name for one in models],
            reference,
            images=images,
            progress=progress,
            workspace=workspace(),
        ),
    )
    if found is None:
        return
    show(_chart(found))
    about = (
        f"Every network sees the same {found.images:,} images. The dotted lines mark them as they "
        "are. FGSM moves each value by ε in the direction that hurts the network most."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(" ".join([about, *map(message, found.notes)]))
        for format in ("svg", "csv"):
            st.download_button(
                format.upper(),
                partial(as_file, found, format),
                f"robustness.{format}",
                icon=":material/download:",
                on_click="ignore",
            )


def _chart(found: Robustness) -> go.Figure:
    keys = found.corruptions
    chart = make_subplots(
        -(-len(keys) // PANELS_A_ROW),
        PANELS_A_ROW,
        shared_yaxes=True,
        vertical_spacing=0.17,
        horizontal_spacing=0.04,
        figure=figure(500, showlegend=True),
    )
    colours = colours_for(found.models)
    for number, key in enumerate(keys):
        corruption = CORRUPTIONS[key]
        cell = {"row": number // PANELS_A_ROW + 1, "col": number % PANELS_A_ROW + 1}
        for model, symbol in zip(found.models, SYMBOLS, strict=False):
            curve = found.curve(model, key)
            chart.add_scatter(
                x=list(curve),
                y=[100 * score for score in curve.values()],
                name=chart_text(model),
                legendgroup=model,
                showlegend=not number,
                line={"color": colours[model]},
                marker={"symbol": symbol, "size": 7},
                hovertemplate="%{x}: %{y:.1f} %",
                **cell,
            )
        chart.add_vline(corruption.clean, line={"color": GREY, "dash": "dot", "width": 1}, **cell)
        chart.update_xaxes(title=f"<b>{corruption.title}</b>: {corruption.axis}", **cell)
    chart.update_yaxes(title=found.measure, col=1)
    return chart.update_yaxes(range=[0, 103], ticksuffix=" %")
