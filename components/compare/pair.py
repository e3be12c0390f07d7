"""Two networks: whether they differ, how, and where their time goes."""

from collections.abc import Sequence

import streamlit as st

from components.common import charts
from components.common.messages import message, plain
from components.common.server import workspace
from components.compare.selection import offer_timing
from convscope.analysis.summary import summarise
from convscope.palette import SERIES
from convscope.studies.comparison import Entry, ranked, verdict
from convscope.studies.difference import difference_text
from convscope.workspace.lookup import blueprint_of


def pair_view(entries: Sequence[Entry]) -> None:
    if len(entries) < 2:
        st.info("Train a second network under the same conditions to set the two side by side.")
        return
    by_label = {f"{e.name}: {e.score_text} · {e.conditions}": e for e in ranked(entries)}
    labels = list(by_label)
    best = by_label[labels[0]]
    rivals = (label for label in labels[1:] if by_label[label].conditions == best.conditions)
    left, right = st.columns(2)
    pair = [
        by_label[left.selectbox("First", labels)],
        by_label[right.selectbox("Second", labels, labels.index(next(rivals, labels[1])))],
    ]
    found = verdict(*pair)
    show = st.success if found.outcome in ("better", "worse") else st.info
    show(message(found.text), icon=":material/balance:")
    blueprints = (blueprint_of(workspace(), entry.run) for entry in pair)
    st.caption("Lines with − are the first network's, and lines with + the second's.")
    st.code(difference_text(*blueprints), "diff")
    st.markdown(
        "**Time beside MACs.** A block with few MACs can still be slow: it may move much memory, "
        "or run many small steps."
    )
    offer_timing(pair, "time-pair")
    for position, (column, entry) in enumerate(zip(st.columns(2), pair, strict=True)):
        with column:
            _layer_shares(entry, key=f"shares-{position}")


def _layer_shares(entry: Entry, key: str) -> None:
    layers = summarise(blueprint_of(workspace(), entry.run)).layers
    series = {"MACs": [float(layer.macs) for layer in layers]}
    total = ""
    if entry.latency and entry.latency.pytorch:
        series["Time (ms)"] = [entry.latency.layers_ms.get(layer.id, 0) for layer in layers]
        total = f": {entry.latency.pytorch.median_ms:.2f} ms in PyTorch"
    st.caption(plain(entry.name) + total)
    chart = charts.figure(
        280, yaxis_title="Share of the network (%)", xaxis_type="category", showlegend=True
    )
    for colour, (name, values) in zip(SERIES, series.items(), strict=False):
        chart.add_bar(
            x=[layer.id for layer in layers],
            y=[100 * value / (sum(values) or 1) for value in values],
            customdata=values,
            name=name,
            marker_color=colour,
            hovertemplate=f"%{{x}}: %{{customdata:,.3~f}} {name}<extra></extra>",
        )
    charts.show(chart, key=key)
