"""Each layer's multiplications under Winograd convolution."""

import streamlit as st

from convscope.analysis.winograd import CAVEAT, TILES, winograd
from convscope.model import Blueprint
from convscope.units import count_text

ROWS_IN_VIEW = 12


def winograd_view(blueprint: Blueprint) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        tile = st.segmented_control(
            "Outputs a tile",
            TILES,
            default=TILES[0],
            required=True,
            format_func=lambda side: f"{side}×{side}",
            key="tile",
            persist_state="session",
            help="Larger tiles need fewer multiplications, but round worse and waste more at the "
            "edges. Kernels other than 3×3 are cut into pieces of 3×3.",
        )
        with st.spinner("Following the layers…"):
            found = winograd(blueprint, tile)
        total = found.total
        st.markdown(
            f"{found.name} would need **{count_text(total.winograd)}** multiplications an image "
            f"in place of {count_text(total.direct)}: {total.ratio:.2f}× fewer."
        )
    st.info(CAVEAT, icon=":material/calculate:")
    rows = [
        {
            "Layer": row.id,
            "Block": row.block,
            "Direct": row.direct,
            "Winograd (calculated)": row.winograd,
            "Fewer": row.ratio,
        }
        for row in found.layers
        if row.direct
    ]
    whole = st.column_config.NumberColumn(format="localized")
    fewer = st.column_config.NumberColumn(format="%.2f×")
    st.dataframe(
        rows,
        height="content" if len(rows) <= ROWS_IN_VIEW else "auto",
        column_config={"Direct": whole, "Winograd (calculated)": whole, "Fewer": fewer},
    )
