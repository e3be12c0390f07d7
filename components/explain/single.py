"""One heatmap, with the predictions and the checks beside it."""

import streamlit as st

from components.common import charts
from components.common.messages import message
from components.explain.downloads import offer_overlay
from components.explain.request import Request
from components.explain.trust import show_doubts, show_faithfulness, wants_check
from components.explain.viewer import show_viewer
from convscope.charts.predictions import prediction_chart
from convscope.explain.heatmaps.explanation import Explanation
from convscope.units import shape_text


def show_heatmap(request: Request) -> None:
    hidden = None
    left, right = st.columns([11, 8], gap="medium")
    with left:
        if explanation := request.explanation():
            hidden = show_viewer(request, explanation)
            _describe(request, explanation)
    with right:
        if explanation and not explanation.predictions:
            st.info(message(explanation.doubts[0]), icon=":material/search_off:")
            return
        title, series = request.subject.explainer.bars(request.focus, hidden)
        st.markdown(f"**{title}**")
        charts.show(prediction_chart(series), key="predictions")
        if explanation:
            _show_checks(request, explanation)


def _describe(request: Request, explanation: Explanation) -> None:
    heatmap = explanation.heatmap
    if explanation.predictions:
        st.caption(
            message(
                f"{heatmap.method.name} for {explanation.subject} at `{heatmap.layer.name}`, which "
                f"has {shape_text(heatmap.layer.sides)} cells. "
                + request.subject.explainer.hint(request.focus)
            )
        )


def _show_checks(request: Request, explanation: Explanation) -> None:
    show_doubts(explanation.doubts)
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, value, context, about in explanation.metrics():
            st.metric(name, value, context, "off", delta_arrow="off", help=about, width="content")
        checking = wants_check(request, "check")
        st.space("stretch")
        offer_overlay(request.subject.picture.name, explanation)
    if checking and not explanation.heatmap.blank:
        found = request.faithfulness(explanation)
        if found:
            show_faithfulness(found)
