"""Several heatmaps side by side."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.messages import message, plain, showing_errors
from components.common.model_picker import load, model_labels
from components.common.pictures import own_pictures, samples
from components.common.server import workspace
from components.explain.downloads import offer_archive
from components.explain.request import Request, Subject
from components.explain.trust import faithfulness_line, wants_check
from components.explain.viewer import opacity
from convscope.explain.heatmaps.explanation import Explanation, Focus
from convscope.units import shape_text

AT_FIRST = 4
MOST_TILES = 12
TILE_SIDE = 640
PAIR_HEIGHT = 400  # pixels, so that two square images fit on a laptop's screen
Option = TypeVar("Option")
# The requests come one by one, so that several networks are never held at once.
Tiles = tuple[int, Iterable[tuple[str, Request]]]


def compare_heatmaps(request: Request) -> None:
    """Shows one image, with one thing varied."""
    wording = request.subject.explainer.wording
    varied = {
        "Methods": _methods,
        "Layers": _layers,
        wording.predictions: _predictions,
        wording.networks: _networks,
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        what = st.segmented_control(
            "Vary",
            list(varied),
            default=wording.first_comparison,
            required=True,
            label_visibility="collapsed",
        )
        checking = wants_check(request, "check-grid", unasked=False)
        st.space("stretch")
        download = st.empty()
    offer_archive(download, _show_grid(request, varied[what](request, what), checking))


def explain_all_images(request: Request) -> None:
    """Shows the usual heatmap of each of the user's images."""
    subject = request.subject
    pictures = list(own_pictures().values())
    with st.container(horizontal=True, vertical_alignment="center"):
        checking = wants_check(request, "check-images", unasked=False)
        if not pictures:
            sampled = subject.picture.key in samples()
            pictures = list(samples().values()) if sampled else [subject.picture]
            what = "These are the samples" if sampled else "This is the chosen image"
            st.caption(f"{what}. Upload several images to see yours.")
        st.space("stretch")
        download = st.empty()
    usual = replace(request, focus=Focus(request.focus.confidence))
    tiles = [(one.name, replace(usual, subject=Subject(subject.chosen, one))) for one in pictures]
    offer_archive(download, _show_grid(request, (len(tiles), tiles), checking))


def _pick(label: str, titles: Mapping[Option, str], opening: list[Option]) -> list[Option]:
    return st.multiselect(
        label,
        list(titles),
        opening,
        titles.__getitem__,
        max_selections=MOST_TILES,
        label_visibility="collapsed",
    )


def _methods(request: Request, label: str) -> Tiles:
    methods = {method.name: method for method in request.subject.explainer.methods(request.focus)}
    quick = [name for name, method in methods.items() if not method.slow]
    chosen = _pick(label, {name: name for name in methods}, quick)
    return len(chosen), [(name, replace(request, method=methods[name])) for name in chosen]


def _layers(request: Request, label: str) -> Tiles:
    """Opens on the last layer of each of the coarsest sizes."""
    layers = request.subject.explainer.layers(request.focus)
    opening = list({layer.sides: layer.name for layer in layers}.values())[-AT_FIRST:]
    chosen = _pick(label, {layer.name: layer.name for layer in layers}, opening)
    return len(chosen), [(name, replace(request, layer=name)) for name in chosen]


def _predictions(request: Request, label: str) -> Tiles:
    titles = request.subject.explainer.each_prediction(request.focus.confidence)
    if not titles:
        return 1, [(request.subject.picture.name, request)]
    chosen = _pick(label, titles, list(titles)[:AT_FIRST])
    return len(chosen), [(titles[focus], replace(request, focus=focus)) for focus in chosen]


def _networks(request: Request, label: str) -> Tiles:
    """Shows each of the others at its default layer, for the same prediction if it has that."""
    first = request.subject.chosen
    labels = model_labels(task=first.model.blueprint.task) | {first.name: first.label}
    data = first.run.data if first.run else "cifar10"
    peers = [run.id for run in workspace().runs.finished() if run.data == data and run.id in labels]
    names = _pick(label, labels, list(dict.fromkeys([first.name, *peers]))[:AT_FIRST])

    def tiles() -> Iterator[tuple[str, Request]]:
        own = request.subject.explainer
        for chosen in map(load, names):
            subject = Subject(chosen, request.subject.picture)
            if chosen.name == first.name:
                yield chosen.label, request
            elif focus := subject.explainer.counterpart(own, request.focus):
                yield chosen.label, Request(subject, focus, request.method)
            else:
                usual = Request(subject, Focus(request.focus.confidence), request.method)
                yield f"{chosen.label} (its own prediction)", usual

    return len(names), tiles()


def _show_grid(request: Request, tiles: Tiles, checking: bool) -> dict[str, Explanation]:
    count, requests = tiles
    shown = {}
    for cell, (title, one) in zip(_cells(request, count), requests, strict=False):
        with cell, showing_errors():
            if explanation := one.explanation():
                shown[title] = explanation
                _show_tile(title, explanation)
                if checking and not explanation.heatmap.blank:
                    _show_faithfulness(one, explanation)
    return shown


def _cells(request: Request, count: int) -> list[DeltaGenerator]:
    if count <= 2:
        width, height = request.subject.picture.image.size
        return list(st.container(width=2 * PAIR_HEIGHT * max(width, height) // height).columns(2))
    columns = 3 if count in (3, 5, 6, 9) else 4
    return [cell for _ in range(0, count, columns) for cell in st.columns(columns)]


def _show_tile(title: str, explanation: Explanation) -> None:
    layer = explanation.heatmap.layer
    picture = explanation.overlay(opacity())
    picture.thumbnail((TILE_SIDE, TILE_SIDE))
    place = message(f"`{layer.name}`, {shape_text(layer.sides)} cells")
    with st.container(gap="xxsmall"):
        st.markdown(f"**{plain(title)}**")
        st.image(picture, width="stretch")
        st.caption(f"{plain(explanation.summary)} · {place}")
    for doubt in explanation.doubts:
        st.caption(f":material/visibility_off: {message(doubt)}")


def _show_faithfulness(request: Request, explanation: Explanation) -> None:
    if found := request.faithfulness(explanation):
        st.caption(faithfulness_line(found))
