"""How alike two networks' layers are."""

import streamlit as st

from components.common import charts
from components.common.messages import chart_text
from components.common.model_picker import Chosen
from components.features.setting import Setting, pick_batch
from convscope.explain.features.cka import FEWEST_IMAGES, cka
from convscope.explain.memory import cka_bytes
from convscope.explain.probing.layers import survey_of

MOST_LABELLED_CELLS = 150


def show_alignment(setting: Setting) -> None:
    """Shows the CKA of every pair of layers. A network alone is compared with itself."""
    first, second = setting.networks[0], setting.networks[-1]
    main, side = st.columns([3, 1])
    with side:
        batch = pick_batch(setting)
        count = len(batch.images)
        crops = f" and {FEWEST_IMAGES - count} crops of them" * (count < FEWEST_IMAGES)
        st.caption(
            f"Linear centred kernel alignment (CKA) over {count} images{crops}. It is 1 where "
            "two layers tell the same images apart in the same way, whatever their channels, and "
            "0 where they are unrelated."
        )
    with main:
        found = batch.measure(
            "CKA",
            ("cka", first.key, second.key),
            lambda images, progress: cka(first.model, second.model, images, progress),
            lambda: cka_bytes(first.model, second.model),
        )
        if found is None:
            return
        axis = {"type": "category"}
        chart = charts.figure(
            460,
            xaxis=axis | {"title": chart_text(second.label)},
            yaxis=axis | {"title": chart_text(first.label)},
        )
        chart.add_heatmap(
            z=found,
            x=_names(second),
            y=_names(first),
            zmin=0,
            zmax=1,
            colorscale="Viridis",
            texttemplate="%{z:.2f}" if found.size <= MOST_LABELLED_CELLS else None,
            colorbar={"title": "CKA", "thickness": 12},
            xgap=2,
            ygap=2,
            hovertemplate="%{y} and %{x}: %{z:.2f}<extra></extra>",
        )
        charts.show(chart)


def _names(chosen: Chosen) -> list[str]:
    return [chart_text(layer.name) for layer in survey_of(chosen.model).layers]
