"""Several models' scores as their images are spoilt, on one chart."""

from functools import partial

import streamlit as st

from components.common.charts import show
from components.common.messages import message
from components.common.model_picker import Chosen, load, model_labels
from components.common.server import workspace
from components.predict.evaluation import load_for, pick_labelled
from components.review.working import work_on_images
from convscope.analysis.summary import summarise
from convscope.api.evaluating import measure_robustness
from convscope.charts.base import SYMBOLS
from convscope.charts.robustness import robustness_chart
from convscope.inference.chart import as_file
from convscope.inference.robustness import IMAGES

SAMPLES = (20, 50, 100, 200, 500, 1000, 2000)
DEFAULT_MACS = 4 * 10**9  # of one pass over the sample that the page opens on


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
    show(robustness_chart(found))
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
