"""The comparison as a table, as curves, and as files."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from components.common import charts
from components.common.curves import Curve, loss_chart, score_chart
from components.common.server import workspace
from convscope.studies.comparison import Entry, distinct_names, ranked
from convscope.studies.costs import Cost
from convscope.studies.report import comparison_file
from convscope.studies.tables import DETECTION_SCORES, rows_of

FILES = {"CSV table": ".csv", "LaTeX table": ".tex", "SVG figure": ".svg", "HTML report": ".html"}
MOST_CURVES = 10


def results_table(entries: Sequence[Entry], cost: Cost) -> None:
    number = st.column_config.NumberColumn
    rows = rows_of(entries, cost)
    operations = "macs" if cost.name == "MACs" else "flops"
    ranking = {f"test_{entry.measure}_percent" for entry in entries}
    names = {"accuracy": "Test accuracy"} | DETECTION_SCORES
    scores = {f"test_{key}_percent": name for key, name in names.items()}
    scores = {key: name for key, name in scores.items() if any(key in row for row in rows)}
    columns = {
        "network": "Network",
        **{
            key: number(f"{name} (%)", format="%.1f")
            for key, name in scores.items()
            if key in ranking
        },
        "margin_95_percent": number("± 95 %", format="%.1f", help="Over seeds. One seed has none."),
        **{key: number(f"{name} (%)", format="%.1f") for key, name in scores.items()},
        "seeds": "Seeds",
        **({"budget": "Budget"} if len({entry.run.budget for entry in entries}) > 1 else {}),
        "on_pareto_front": "Pareto",
        operations: number("MACs" if operations == "macs" else "FLOPs", format="localized"),
        "params": number("Parameters", format="localized"),
        "peak_bytes": number("Peak memory", format="bytes"),
        "file_bytes": number("ONNX file", format="bytes"),
        "pytorch_ms": number("PyTorch (ms)", format="%.2f"),
        "onnx_ms": number("ONNX (ms)", format="%.2f"),
        "train_seconds": number("Training (s)", format="%.1f"),
    }
    if len({entry.conditions for entry in entries}) > 1:
        columns["conditions"] = "Conditions"
    st.dataframe(rows, column_config=columns, column_order=list(columns), placeholder="–")  # type: ignore[arg-type]


def overlaid_curves(entries: Sequence[Entry]) -> None:
    best = ranked(entries)[:MOST_CURVES]
    curves = [
        Curve(name, run.measure, workspace().runs.curve(run.id))
        for entry, name in distinct_names(best).items()
        for run in entry.runs[:3]
    ]
    curves = [curve for curve in curves if curve.points]  # a conversion has none
    left, right = st.columns(2)
    with left:
        charts.show(loss_chart(curves))
    with right:
        charts.show(score_chart(curves))
    st.caption(
        f"Thin lines: training. Lines with dots: validation. At most the {MOST_CURVES} most "
        "accurate networks are drawn, with three seeds each."
    )


def downloads(entries: Sequence[Entry], cost: Cost) -> None:
    with st.popover("Export", icon=":material/download:", disabled=not entries):
        names = {f"{entry.name} · {entry.conditions}": entry for entry in entries}
        only = st.multiselect("Only these networks", names, placeholder="All", width=320)
        chosen = [names[name] for name in only] or entries
        for label, suffix in FILES.items():
            make = partial(comparison_file, workspace(), chosen, cost, suffix)
            st.download_button(
                label, make, f"comparison{suffix}", on_click="ignore", width="stretch"
            )
