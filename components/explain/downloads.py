"""Heatmaps as downloads."""

from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.explain.viewer import opacity
from convscope.data.images import encoded
from convscope.explain.heatmaps.explanation import Explanation
from convscope.explain.saving import archive, file_stem


def offer_archive(slot: DeltaGenerator, shown: Mapping[str, Explanation]) -> None:
    blend = opacity()
    slot.download_button(
        "Download ZIP",
        lambda: archive(shown, blend),
        "heatmaps.zip",
        on_click="ignore",
        mime="application/zip",
        icon=":material/download:",
        disabled=not shown,
        help="Each overlay as a PNG, and a CSV of the predictions.",
    )


def offer_overlay(image_name: str, explanation: Explanation) -> None:
    blend = opacity()
    st.download_button(
        "Download PNG",
        lambda: encoded(explanation.overlay(blend)),
        f"{file_stem(image_name)}-heatmap.png",
        on_click="ignore",
        mime="image/png",
        icon=":material/download:",
    )
