"""The figures by depth over a batch of images, for several runs."""

from dataclasses import asdict, replace

import numpy as np
import streamlit as st
from torch import Tensor

from components.common import charts
from components.common.model_picker import Chosen, load, model_labels
from components.common.server import workspace
from components.features.figures import depth_chart, pick_figure
from components.features.setting import Batch, Setting, pick_batch
from convscope.explain.features.redundancy import Redundancy, correlations_of, twin_share
from convscope.explain.memory import batch_size, correlation_bytes
from convscope.progress import Progress
from convscope.spreadsheet import csv_text
from convscope.workspace import Run


def show_depth(setting: Setting) -> None:
    labels = model_labels(untrained=True) | {one.name: one.label for one in setting.networks}
    left, right = st.columns([3, 1])
    opening = [one.name for one in setting.networks]
    names = left.multiselect("Networks", list(labels), opening, labels.__getitem__)
    with right:
        batch = pick_batch(setting)
    title, read = pick_figure()
    series: dict[str, dict[str, list[float]]] = {}
    rows = []
    for label, seeds in _with_other_seeds(names, labels).items():
        for chosen in map(load, seeds):
            for one in _figures(chosen, batch, setting.threshold):
                series.setdefault(label, {}).setdefault(one.layer, []).append(read(one))
                rows.append({"network": chosen.label} | asdict(one))
    if series:
        charts.show(depth_chart(series, title))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"Over {len(batch.images)} images. Runs that differ only in their seed are "
                "averaged, with a 95 % interval."
            )
            st.download_button(
                "Download CSV",
                csv_text(rows),
                "redundancy.csv",
                "text/csv",
                on_click="ignore",
                icon=":material/download:",
            )


def _with_other_seeds(names: list[str], labels: dict[str, str]) -> dict[str, list[str]]:
    finished = {run.id: run for run in workspace().runs.finished()}
    lines: dict[str, list[str]] = {}
    for name in names:
        if any(name in seeds for seeds in lines.values()):
            continue
        run = finished.get(name)
        seeds = [k for k, other in finished.items() if run and _trial(other) == _trial(run)]
        label = f"{labels[name]} · {len(seeds)} seeds" if seeds[1:] else labels[name]
        lines[label] = seeds or [name]
    return lines


def _trial(run: Run) -> tuple[object, ...]:
    """Returns what the seeds of one trial have in common."""
    return run.study or run.id, run.name, run.structure, run.fingerprint, run.recipe


def _figures(chosen: Chosen, batch: Batch, threshold: float) -> list[Redundancy]:
    """Measures each layer, and keeps enough for the threshold to move without another run."""

    def measure(images: np.ndarray, progress: Progress) -> list[tuple[Redundancy, Tensor]]:
        found = correlations_of(chosen.model, images, progress)
        return [(one.figures(), one.nearest) for one in found]

    def estimate() -> int:
        return correlation_bytes(chosen.model, batch_size(chosen.model))

    kept = batch.measure("Measuring", ("redundancy", chosen.key), measure, estimate) or []
    return [replace(one, twin_share=twin_share(nearest, threshold)) for one, nearest in kept]
