"""A detector's boxes with one heatmap. A box can be clicked for its own."""

import streamlit as st

from components.common import charts
from components.common.messages import message
from components.explain.box_request import BoxRequest
from components.explain.predictions import BOXES_SHOWN, box_bars
from components.explain.tiles import offer_overlay
from components.explain.trust import show_doubts
from components.explain.viewer import show_box_viewer
from convscope.explain.heatmaps.box_explanation import BoxExplanation
from convscope.units import shape_text

HEAT_HELP = (
    "The share of the heatmap's sum that lies in what it explains. A map that is the same "
    "everywhere would score the share of the image."
)


def show_box_heatmap(request: BoxRequest) -> None:
    left, right = st.columns([11, 8], gap="medium")
    with left:
        if (explanation := request.explanation()) is None:
            return
        show_box_viewer(explanation, request.subject.chosen.model.preprocessing, request.choose)
        if explanation.predictions:
            st.caption(message(_description(request, explanation)))
    with right:
        if not explanation.predictions:
            st.info(message(explanation.doubts[0]), icon=":material/search_off:")
            return
        count = len(explanation.predictions)
        some = f", the surest {BOXES_SHOWN} shown" if count > BOXES_SHOWN else ""
        st.markdown(f"**{boxes_text(count)}**{some}")
        charts.show(box_bars(explanation), key="predictions")
        show_doubts(explanation.doubts)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if not explanation.heatmap.blank:
                _show_heat_inside(explanation)
            offer_overlay(request.subject.picture.name, explanation)


def boxes_text(count: int) -> str:
    return "1 box" if count == 1 else f"{count} boxes"


def _description(request: BoxRequest, explanation: BoxExplanation) -> str:
    heatmap, number = explanation.heatmap, request.focus.box
    where = f"at `{heatmap.layer.name}`, which has {shape_text(heatmap.layer.sides)} cells."
    if number is None:
        return (
            f"{heatmap.method.name} for {boxes_text(len(heatmap.boxes))} {where} Click a box for "
            "its own heatmap."
        )
    scale = request.subject.box_explainer.scales.of(heatmap.boxes[0].cell)
    return f"{heatmap.method.name} for box {number} {where} The head found it in `{scale}`."


def _show_heat_inside(explanation: BoxExplanation) -> None:
    st.metric(
        "Heat inside the box" + "es" * (len(explanation.heatmap.boxes) > 1),
        f"{100 * explanation.heat_inside:.0f} %",
        f"on {100 * explanation.area_inside:.0f} % of the image",
        delta_color="off", delta_arrow="off", help=HEAT_HELP,
    )  # fmt: skip
