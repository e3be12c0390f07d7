"""The networks that are looked at, and what they are shown."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import streamlit as st

from components.common.choices import choose
from components.common.image_picker import pick_image
from components.common.model_picker import Chosen, current_model, load, model_labels, pick_model
from components.common.pictures import Picture
from components.common.server import workspace
from components.common.working import work_out
from convscope.api.explaining import images_of
from convscope.data.builtin.catalogue import BUILT_IN
from convscope.explain.features.redundancy import DEFINITIONS, THRESHOLD
from convscope.explain.probing import photos
from convscope.progress import Progress

PAGE, RIVAL = "features", "features-rival"
FIRST, NOTHING = "tiny-plain@fashion-mini", ":nothing"
WITH_PDCONV = {"tiny-plain": "tiny-pdconv", "tiny-yolo": "tiny-pdnet", "yolov8n": "pdnet"}
Value = TypeVar("Value")


@dataclass(frozen=True)
class Setting:
    networks: list[Chosen]  # one or two
    picture: Picture
    threshold: float


@dataclass(frozen=True)
class Batch:
    """The images that figures are measured on."""

    name: str
    images: np.ndarray

    def measure(
        self, label: str, key: Hashable, work: Callable[[np.ndarray, Progress], Value]
    ) -> Value | None:
        return work_out(label, (key, self.name), lambda progress: work(self.images, progress))


def pick_setting() -> Setting:
    first = pick_model(PAGE, current_model(PAGE) or FIRST, untrained=True)
    labels = {NOTHING: "nothing"} | model_labels(untrained=True)
    default = _natural_rival(first, labels)
    rival = choose("Against", list(labels), RIVAL, default, format_func=labels.__getitem__)
    networks = [first] if rival in (NOTHING, first.name) else [first, load(rival)]
    threshold = st.slider(
        "Twins from a similarity of", 0.5, 1.0, THRESHOLD, 0.01, key="threshold",
        help=DEFINITIONS["Similarity"],
    )  # fmt: skip
    picture = pick_image(first)
    with st.popover("What the figures mean", icon=":material/help:", type="tertiary"):
        st.markdown("\n\n".join(f"**{k}.** {v}" for k, v in DEFINITIONS.items()), width=440)
    return Setting(networks, picture, threshold)


def own_batch(chosen: Chosen) -> Batch:
    return _batch(chosen.data or photos.NAME)


def pick_batch(setting: Setting) -> Batch:
    own = [network.data for network in setting.networks if network.data]
    others = [name for name in BUILT_IN if workspace().data.is_at_hand(name)]
    default = setting.networks[0].data or photos.NAME
    return _batch(
        st.selectbox("Measured on", list(dict.fromkeys([default, *own, *others, photos.NAME])))
    )


def _batch(name: str) -> Batch:
    return Batch(name, images_of(workspace(), None if name == photos.NAME else name))


def _natural_rival(first: Chosen, labels: dict[str, str]) -> str:
    """PDConv, or the standard convolution for PDConv itself, trained on the same data."""
    pairs = WITH_PDCONV | {pdconv: plain for plain, pdconv in WITH_PDCONV.items()}
    name = pairs.get(first.model.blueprint.name, "tiny-pdnet" if first.detects else "tiny-pdconv")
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
