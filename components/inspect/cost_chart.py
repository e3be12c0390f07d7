"""Where a network's cost goes."""

import streamlit as st

from components.common import charts
from convscope.analysis.summary import Summary
from convscope.palette import FAMILIES
from convscope.units import bytes_text, count_text

MEASURES = {
    "MACs": ("macs", "MACs an image"),
    "Parameters": ("params", "Parameters"),
    "Activations": ("activation_bytes", "Activations an image (bytes)"),
}


def totals(summary: Summary) -> None:
    st.metric("Parameters", count_text(summary.params), help=f"{summary.params:,}")
    st.metric(
        "MACs an image", count_text(summary.macs), help=f"{summary.macs:,} multiply-accumulates"
    )
    st.metric("FLOPs (2 × MACs)", count_text(2 * summary.macs))
    st.metric("Activations an image", bytes_text(summary.activation_bytes), help="In float32.")


def cost_chart(summary: Summary) -> None:
    measure = st.segmented_control("Cost", MEASURES, default="MACs", required=True)
    field, title = MEASURES[measure]
    order = {
        "type": "category",
        "categoryorder": "array",
        "categoryarray": [la.id for la in summary.layers],
    }
    chart = charts.figure(
        430, xaxis=order, yaxis={"title": title, "tickformat": "~s"}, barmode="overlay"
    )
    for family in dict.fromkeys(layer.family for layer in summary.layers):
        layers = [layer for layer in summary.layers if layer.family is family]
        chart.add_bar(
            x=[layer.id for layer in layers],
            y=[getattr(layer, field) for layer in layers],
            customdata=[layer.block for layer in layers],
            name=family.value,
            marker_color=FAMILIES[family],
            hovertemplate="%{x} (%{customdata}): %{y:,}<extra></extra>",
        )
    charts.show(chart)
