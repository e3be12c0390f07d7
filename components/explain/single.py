"""One heatmap, with the predictions and the checks beside it."""

import streamlit as st

from components.common import charts
from components.common.messages import message
from components.explain.predictions import prediction_bars
from components.explain.request import Request
from components.explain.tiles import offer_overlay
from components.explain.trust import show_doubts, show_faithfulness, wants_check
from components.explain.viewer import show_viewer
from convscope.explain.heatmaps.explanation import Explanation
from convscope.explain.heatmaps.occlusion import probabilities_without
from convscope.units import shape_text


def show_heatmap(request: Request) -> None:
    subject, box = request.subject, None
    left, right = st.columns([11, 8], gap="medium")
    with left:
        if explanation := request.explanation():
            box = show_viewer(explanation, subject.picture.key)
            _describe(request, explanation)
    with right:
        st.markdown("**Top predictions**")
        hidden = probabilities_without(subject.explainer, box) if box else None
        charts.show(prediction_bars(subject.explainer, hidden), key="predictions")
        if explanation is None:
            return
        show_doubts(explanation.doubts)
        with st.container(horizontal=True, vertical_alignment="center"):
            checking = wants_check(request, "check")
            st.space("stretch")
            offer_overlay(subject.picture.name, explanation)
        if checking and not explanation.heatmap.blank:
            found = request.faithfulness(explanation)
            if found:
                show_faithfulness(found)


def _describe(request: Request, explanation: Explanation) -> None:
    layer, seen = explanation.heatmap.layer, request.subject.chosen.model.blueprint.shape[1:]
    st.caption(
        message(
            f"{request.method.name} for `{explanation.label}` at `{layer.name}`, which has "
            f"{shape_text(layer.sides)} cells. The network sees the whole image at "
            f"{shape_text(seen)} px. Drag a box to hide a part."
        )
    )
