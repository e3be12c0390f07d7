"""Where a network's cost goes."""

import streamlit as st

from components.common import charts
from convscope.analysis.summary import Summary
from convscope.charts.layer_costs import MEASURES, layer_cost_chart
from convscope.units import bytes_text, count_text


def totals(summary: Summary) -> None:
    st.metric("Parameters", count_text(summary.params), help=f"{summary.params:,}")
    st.metric(
        "MACs an image", count_text(summary.macs), help=f"{summary.macs:,} multiply-accumulates"
    )
    st.metric("FLOPs (2 × MACs)", count_text(2 * summary.macs))
    st.metric("Activations an image", bytes_text(summary.activation_bytes), help="In float32.")


def cost_chart(summary: Summary) -> None:
    measure = st.segmented_control("Cost", MEASURES, default="MACs", required=True)
    charts.show(layer_cost_chart(summary, measure))
