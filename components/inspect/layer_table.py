"""torchinfo's table."""

import streamlit as st

from convscope.analysis.table import MAX_DEPTH, layer_table
from convscope.model import Blueprint
from convscope.units import shape_text

INDENT = "\u2003"


def nested_table(blueprint: Blueprint, total_macs: int) -> None:
    depth = st.segmented_control(
        "Depth",
        range(1, MAX_DEPTH + 1),
        default=2,
        required=True,
        key="depth",
        persist_state="session",
        help="How many levels of nested modules to open. A row includes those nested in it.",
    )
    rows = [
        {
            "Layer": INDENT * (row.depth - 1) + row.name,
            "Module": row.kind,
            "Kernel": shape_text(row.kernel),
            "Output": shape_text(row.shape),
            "Parameters": row.params,
            "MACs": row.macs,
            "Share of MACs": row.macs / (total_macs or 1),
        }
        for row in layer_table(blueprint, depth)
    ]
    whole = st.column_config.NumberColumn(format="localized")
    share = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1)
    st.dataframe(
        rows,
        height=min(560, 36 * (len(rows) + 1)),
        column_config={"Parameters": whole, "MACs": whole, "Share of MACs": share},
    )
    st.caption(
        "The rows are torchinfo's. The MACs are counted by PyTorch's own formulas, without biases."
    )
