"""Several of a detector's heatmaps, or several detectors', side by side."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from components.common.messages import message, showing_errors
from components.common.model_picker import load, model_labels
from components.common.pictures import own_pictures
from components.common.server import workspace
from components.explain.box_request import BoxRequest
from components.explain.box_single import boxes_text
from components.explain.request import Subject
from components.explain.tiles import grid_cells, offer_archive, pick_layers, show_tile
from components.explain.viewer import opacity
from convscope.explain.heatmaps.box_explainer import Focus
from convscope.explain.heatmaps.box_explanation import BoxExplanation, tag
from convscope.explain.heatmaps.methods import METHODS, detector_methods
from convscope.units import shape_text

COLUMNS, BOXES_AT_FIRST = 3, 6
PAIR_HEIGHT = 400  # pixels, so that two square images fit on a laptop's screen


def compare_box_heatmaps(request: BoxRequest) -> None:
    """One image, with one thing varied."""
    varied = {"Detectors": _detectors, "Boxes": _boxes, "Methods": _methods, "Layers": _layers}
    with st.container(horizontal=True, vertical_alignment="center"):
        what = st.segmented_control(
            "Vary", list(varied), default="Detectors", required=True, label_visibility="collapsed"
        )
        st.space("stretch")
        download = st.empty()
    offer_archive(download, _show_grid(varied[what](request)))


def detect_in_all_images(request: BoxRequest) -> None:
    """Each image's boxes, with one heatmap for all of them."""
    chosen, focus = request.subject.chosen, Focus(request.focus.confidence)
    own = own_pictures()
    with st.container(horizontal=True, vertical_alignment="center"):
        if not own:
            st.caption("This is the chosen image. Upload several to see yours.")
        st.space("stretch")
        download = st.empty()
    # A method and a layer that were chosen for one box are not meant for whole images.
    usual = BoxRequest(request.subject, focus) if request.focus != focus else request
    pictures = own.values() or [request.subject.picture]
    requests = {one.name: replace(usual, subject=Subject(chosen, one)) for one in pictures}
    offer_archive(download, _show_grid(requests))


def _detectors(request: BoxRequest) -> dict[str, BoxRequest]:
    """Each of the others at its default layer, and for its own box on the chosen object."""
    first, labels = request.subject.chosen, model_labels(task="detection")
    data = first.run and first.run.data
    peers = [run.id for run in workspace().runs.finished() if run.data == data and run.id in labels]
    opening = list(dict.fromkeys([first.name, *peers]))[:2]
    names = st.multiselect(
        "Detectors", list(labels), opening, labels.__getitem__, label_visibility="collapsed"
    )
    requests = {}
    for chosen in map(load, names):
        if chosen.name == first.name:
            requests[chosen.label] = request
            continue
        subject = Subject(chosen, request.subject.picture)
        focus = subject.box_explainer.counterpart(request.subject.box_explainer, request.focus)
        if focus is None:
            st.caption(message(f"`{chosen.label}` has no such box, so all of its own are shown."))
            requests[chosen.label] = BoxRequest(subject, Focus(request.focus.confidence))
        else:
            requests[chosen.label] = BoxRequest(subject, focus, request.method)
    return requests


def _boxes(request: BoxRequest) -> dict[str, BoxRequest]:
    """Each at its own default layer."""
    subject, confidence = request.subject, request.focus.confidence
    found = enumerate(subject.box_explainer.detections(confidence), 1)
    if not (tags := {number: tag(number, one) for number, one in found}):
        return {subject.picture.name: request}
    numbers = st.multiselect(
        "Boxes", list(tags), list(tags)[:BOXES_AT_FIRST], tags.__getitem__,
        label_visibility="collapsed",
    )  # fmt: skip
    method = request.method if request.focus.one_box else None
    return {tags[n]: BoxRequest(subject, Focus(confidence, n), method) for n in numbers}


def _methods(request: BoxRequest) -> dict[str, BoxRequest]:
    offered = [method.name for method in detector_methods(request.focus.one_box)]
    names = st.multiselect("Methods", offered, offered, label_visibility="collapsed")
    return {name: replace(request, method=METHODS[name]) for name in names}


def _layers(request: BoxRequest) -> dict[str, BoxRequest]:
    layers = request.subject.box_explainer.layers(request.focus)
    return {name: replace(request, layer=name) for name in pick_layers(layers, COLUMNS)}


def _show_grid(requests: Mapping[str, BoxRequest]) -> dict[str, BoxExplanation]:
    shown, first = {}, next(iter(requests.values()), None)
    if first and len(requests) <= 2:
        width, height = first.subject.picture.image.size
        cells = [*st.container(width=2 * PAIR_HEIGHT * max(width, height) // height).columns(2)]
    else:
        cells = grid_cells(len(requests), COLUMNS)
    for cell, (title, request) in zip(cells, requests.items(), strict=False):
        with cell, showing_errors():
            if explanation := request.explanation():
                shown[title] = explanation
                picture = explanation.overlay(opacity())
                show_tile(title, picture, _caption(explanation), explanation.doubts)
    return shown


def _caption(explanation: BoxExplanation) -> str:
    layer = explanation.heatmap.layer
    return message(
        f"{boxes_text(len(explanation.predictions))} · `{layer.name}`, {shape_text(layer.sides)} "
        f"cells · {100 * explanation.heat_inside:.0f} % of the heat inside"
    )
