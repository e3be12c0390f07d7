"""The comparison as a table, as curves, and as files."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from components.common import charts
from components.common.server import workspace
from convscope.charts.curves import Curve, loss_chart, score_chart
from convscope.studies.comparison import Entry, distinct_names, ranked
from convscope.studies.costs import Cost
from convscope.studies.report import comparison_file
from convscope.studies.tables import rows_of, score_column

FILES = {"CSV table": ".csv", "LaTeX table": ".tex", "SVG figure": ".svg", "HTML report": ".html"}
MOST_CURVES = 10


def results_table(entries: Sequence[Entry], cost: Cost) -> None:
    number = st.column_config.NumberColumn
    rows = rows_of(entries, cost)
    operations = "macs" if cost.name == "MACs" else "flops"
    metrics = (metric for entry in entries for metric in entry.run.task_info.metrics)
    scores = {score_column(m.key): number(f"Test {m.title} (%)", format="%.1f") for m in metrics}
    ranking = [score_column(entry.measure) for entry in entries]
    columns = {
        "network": "Network",
        **{key: scores[key] for key in ranking},
        "margin_95_percent": number("± 95 %", format="%.1f", help="Over seeds. One seed has none."),
        **scores,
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
        Curve(name, run.task_info, workspace().runs.curve(run.id))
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
