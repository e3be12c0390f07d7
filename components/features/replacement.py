"""Accuracy, or a detector's mAP50, when channels are replaced by their twins."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from components.common import charts
from components.common.messages import chart_text, message
from components.common.model_picker import Chosen
from components.common.working import reserving, work_out
from components.features.setting import Setting
from convscope.explain.features.replacement import RANDOM_DRAWS, Replacement, replacement_test
from convscope.explain.memory import correlation_bytes
from convscope.explain.probing.layers import survey_of
from convscope.progress import Progress
from convscope.tasks.classification.metrics import batch_size

EVERY_LAYER = "all at once"


def show_replacement(setting: Setting) -> None:
    testable = [chosen for chosen in setting.networks if chosen.data]
    for chosen in setting.networks:
        if not chosen.data:
            st.info(message(f"`{chosen.label}` has no labelled images of its own at hand."))
    if not testable:
        return
    first, *others = ([one.name for one in survey_of(each.model).layers] for each in testable)
    common = [name for name in first if all(name in names for names in others)]
    layer = st.columns(2)[0].selectbox("Layers", [EVERY_LAYER, *common])
    tests = {one.label: _test(one, None if layer == EVERY_LAYER else layer) for one in testable}
    measures = " or ".join(dict.fromkeys(one.run.measure for one in testable if one.run))
    charts.show(_chart({label: found for label, found in tests.items() if found}, measures))
    st.caption(
        "Each replaced channel becomes a scaled copy of the nearest one that stays. If twins are "
        f"real, the solid line lies above the dotted one: the mean of {RANDOM_DRAWS} random "
        "choices of channels, with their range."
    )


def _test(chosen: Chosen, layer: str | None) -> list[Replacement] | None:
    model = chosen.model

    def test(progress: Progress) -> list[Replacement]:
        assert chosen.data is not None
        batch = batch_size(model.preprocessing)
        with reserving("Replacing twins", lambda: correlation_bytes(model, batch)):
            return replacement_test(model, chosen.data, layer, progress)

    return work_out("Replacing", ("replacement", chosen.key, layer), test)


def _chart(tests: dict[str, list[Replacement]], measure: str) -> go.Figure:
    yaxis = {"title": f"Validation {measure} (%)", "range": [0, 100]}
    chart = charts.figure(380, xaxis_title="Channels replaced (%)", yaxis=yaxis)
    for label, colour in charts.colours_for(tests).items():
        lines = {
            ("most redundant", "solid"): [[one.accuracy] for one in tests[label]],
            ("random", "dot"): [list(one.random_accuracies) for one in tests[label]],
        }
        for (kind, dash), accuracies in lines.items():
            draws = 100 * np.array(accuracies)
            mean = draws.mean(1)
            spread = {"array": draws.max(1) - mean, "arrayminus": mean - draws.min(1)}
            chart.add_scatter(
                x=[100 * one.share for one in tests[label]],
                y=mean,
                mode="lines+markers",
                name=f"{chart_text(label)}: {kind}",
                line={"color": colour, "dash": dash},
                error_y=spread | {"thickness": 1, "visible": draws.shape[1] > 1},
                hovertemplate="%{y:.1f} % with %{x} % replaced<extra></extra>",
            )
    return chart
