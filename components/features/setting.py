"""The networks that are looked at, and what they are shown."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import streamlit as st

from components.common.choices import choose
from components.common.image_picker import pick_image
from components.common.model_picker import Chosen, current_model, load, model_labels, pick_model
from components.common.pictures import Picture
from components.common.server import workspace
from components.common.working import reserving, work_out
from convscope.api.explaining import validation_images
from convscope.data.builtin.catalogue import BUILT_IN
from convscope.data.dataset import DataSet
from convscope.explain.features.redundancy import DEFINITIONS, THRESHOLD
from convscope.explain.probing import photos
from convscope.progress import Progress

PAGE = "features"
RIVAL = "features-rival"
FIRST = "tiny-plain@fashion-mini"
NOTHING = ":nothing"
WITH_PDCONV = {"tiny-plain": "tiny-pdconv", "tiny-yolo": "tiny-pdnet", "yolov8n": "pdnet"}
PDCONV_BY_TASK = {"classification": "tiny-pdconv", "detection": "tiny-pdnet"}
Value = TypeVar("Value")


@dataclass(frozen=True)
class Setting:
    networks: list[Chosen]  # one or two
    picture: Picture
    threshold: float


@dataclass(frozen=True)
class Batch:
    """The images that figures are measured on: a data set's, or else the sample photos."""

    data: DataSet | None

    @cached_property
    def images(self) -> np.ndarray:
        return validation_images(self.data)

    def measure(
        self,
        label: str,
        key: Hashable,
        work: Callable[[np.ndarray, Progress], Value],
        estimate: Callable[[], int],
    ) -> Value | None:
        """Works on the images once. `estimate` gives the bytes that it takes besides them."""

        def reserved(progress: Progress) -> Value:
            with reserving(label, lambda: estimate() + self.images.nbytes):
                return work(self.images, progress)

        return work_out(label, (key, self.data and self.data.fingerprint), reserved)


def pick_setting() -> Setting:
    first = pick_model(PAGE, current_model(PAGE) or FIRST, untrained=True)
    labels = {NOTHING: "nothing"} | model_labels(untrained=True)
    default = _default_rival(first, labels)
    rival = choose("Against", list(labels), RIVAL, default, format_func=labels.__getitem__)
    networks = [first] if rival in (NOTHING, first.name) else [first, load(rival)]
    threshold = st.slider(
        "Twins from a similarity of",
        0.5,
        1.0,
        THRESHOLD,
        0.01,
        key="threshold",
        help=DEFINITIONS["Similarity"],
    )
    picture = pick_image(first)
    with st.popover("What the figures mean", icon=":material/help:", type="tertiary"):
        st.markdown("\n\n".join(f"**{k}.** {v}" for k, v in DEFINITIONS.items()), width=440)
    return Setting(networks, picture, threshold)


def pick_batch(setting: Setting) -> Batch:
    """Opens on the first network's own images."""
    store = workspace().data
    own = {one.data.outline.name: one.data for one in setting.networks if one.data}
    first = setting.networks[0].data
    default = first.outline.name if first else photos.NAME
    names = [default, *own, *filter(store.is_at_hand, BUILT_IN), photos.NAME]
    name = st.selectbox("Measured on", list(dict.fromkeys(names)))
    return Batch(own.get(name) or (store.load(name) if name in BUILT_IN else None))


def _default_rival(first: Chosen, labels: dict[str, str]) -> str:
    """Picks PDConv, or the standard convolution for PDConv itself, trained on the same data."""
    pairs = WITH_PDCONV | {pdconv: plain for plain, pdconv in WITH_PDCONV.items()}
    blueprint = first.model.blueprint
    name = pairs.get(blueprint.name) or PDCONV_BY_TASK.get(blueprint.task, NOTHING)
    if first.run is None:
        return NOTHING if first.model.trained else name
    peers = (
        run.id
        for run in workspace().runs.finished()
        if (run.model, run.data, run.shipped) == (name, first.run.data, first.run.shipped)
        and run.id in labels
    )
    shipped = f"{name}@{first.run.data}"
    return next(peers, shipped if shipped in labels else NOTHING)
