"""Several heatmaps side by side."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from components.common.messages import plain, showing_errors
from components.common.model_picker import load, model_labels
from components.common.pictures import own_pictures, samples
from components.explain.request import Request, Subject
from components.explain.tiles import grid_cells, offer_archive, pick_layers, show_tile
from components.explain.trust import faithfulness_line, wants_check
from components.explain.viewer import opacity
from convscope.explain.heatmaps.explanation import Explanation
from convscope.explain.heatmaps.methods import METHODS
from convscope.explain.overlay import overlay
from convscope.explain.probing.layers import survey_of
from convscope.units import shape_text

COLUMNS, TILE_SIDE = 4, 480


def compare_heatmaps(request: Request) -> None:
    """One image, with one thing varied."""
    varied = {"Methods": _methods, "Layers": _layers, "Classes": _classes, "Networks": _networks}
    with st.container(horizontal=True, vertical_alignment="center"):
        what = st.segmented_control(
            "Vary", list(varied), default="Methods", required=True, label_visibility="collapsed"
        )
        checking = wants_check(request, "check-grid", unasked=False)
        st.space("stretch")
        download = st.empty()
    offer_archive(download, _show_grid(varied[what](request), checking))


def explain_all_images(request: Request) -> None:
    """Each image's likeliest class."""
    own = own_pictures()
    with st.container(horizontal=True, vertical_alignment="center"):
        checking = wants_check(request, "check-images", unasked=False)
        if not own:
            st.caption("These are the samples. Upload several images to see yours.")
        st.space("stretch")
        download = st.empty()
    requests = {
        picture.name: replace(
            request, subject=Subject(request.subject.chosen, picture), class_index=None
        )
        for picture in (own or samples()).values()
    }
    offer_archive(download, _show_grid(requests, checking))


def _methods(request: Request) -> dict[str, Request]:
    quick = [name for name, method in METHODS.items() if not method.slow]
    names = st.multiselect("Methods", list(METHODS), quick, label_visibility="collapsed")
    return {name: replace(request, method=METHODS[name]) for name in names}


def _layers(request: Request) -> dict[str, Request]:
    layers = survey_of(request.subject.chosen.model).layers
    return {name: replace(request, layer=name) for name in pick_layers(layers, COLUMNS)}


def _classes(request: Request) -> dict[str, Request]:
    labels = request.subject.chosen.model.labels
    likeliest = [guess.index for guess in request.subject.explainer.predictions(COLUMNS)]
    indices = st.multiselect(
        "Classes", range(len(labels)), likeliest, labels.__getitem__, label_visibility="collapsed"
    )
    return {labels[index]: replace(request, class_index=index) for index in indices}


def _networks(request: Request) -> dict[str, Request]:
    """Each at its own default layer, and for the chosen class if it knows that one."""
    first = request.subject.chosen
    labels = model_labels(task="classification") | {first.name: first.label}
    data = first.run.data if first.run else "cifar10"
    peers = [name for name in labels if name.endswith(f"@{data}") and name != first.name]
    names = st.multiselect(
        "Networks", list(labels), [first.name, *peers][:COLUMNS], labels.__getitem__,
        label_visibility="collapsed",
    )  # fmt: skip
    wanted, requests = first.model.labels[request.class_index or 0], {}
    for chosen in map(load, names):
        known = chosen.model.labels
        index = known.index(wanted) if wanted in known else None
        subject = Subject(chosen, request.subject.picture)
        requests[chosen.label] = Request(subject, request.method, None, index)
    return requests


def _show_grid(requests: Mapping[str, Request], checking: bool) -> dict[str, Explanation]:
    """All the maps are drawn before the first is checked, since checking is the slow part."""
    cells = grid_cells(len(requests), COLUMNS)
    shown = {}
    for cell, (title, request) in zip(cells, requests.items(), strict=False):
        with cell, showing_errors():
            if explanation := request.explanation():
                shown[title] = explanation
                _show_tile(title, explanation)
    for cell, (title, request) in zip(cells, requests.items(), strict=False):
        if checking and title in shown and not shown[title].heatmap.blank:
            with cell:
                if found := request.faithfulness(shown[title]):
                    st.caption(faithfulness_line(found))
    return shown


def _show_tile(title: str, explanation: Explanation) -> None:
    heatmap, small = explanation.heatmap, explanation.image.copy()
    small.thumbnail((TILE_SIDE, TILE_SIDE))
    caption = (
        f"{plain(explanation.label)} {100 * explanation.probability:.0f} % · "
        f"{shape_text(heatmap.layer.sides)} cells"
    )
    show_tile(title, overlay(small, heatmap.values, opacity()), caption, explanation.doubts)
