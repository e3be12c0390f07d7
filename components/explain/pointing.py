"""The pointing game, for data in which the object's place is known."""

import streamlit as st

from components.common.server import workspace
from components.common.working import work_out
from components.explain.box_request import BoxRequest
from components.explain.request import Request
from convscope.explain.heatmaps.methods import CELL_BY_CELL, GRAD_CAM
from convscope.explain.heatmaps.pointing import box_pointing_game, pointing_game

IMAGES, BOXES = 200, 60


def show_pointing_game(request: Request) -> None:
    chosen = request.subject.chosen
    st.caption("How often the peak of the true class's heatmap falls inside the object's box.")
    test = workspace().data.load(chosen.data).splits["test"] if chosen.data else None
    if test is None or test.boxes is None:
        st.info("This needs each object's place. Train a network on `shapes`, and choose it here.")
        st.page_link("pages/train.py", label="Go to Train", icon=":material/play_circle:")
        return
    method, layer, images = request.method, request.layer, test.sample(IMAGES)
    found = work_out(
        "Pointing",
        ("pointing", chosen.key, method, layer),
        lambda progress: pointing_game(chosen.model, images, method, layer, progress),
    )
    if found:
        scores = {
            f"{method.name} hits, of {found.images} test images": found.hits,
            "Always the centre": found.centre,
            "A random point": found.chance,
        }
        _show_shares(scores)


def show_box_pointing_game(request: BoxRequest) -> None:
    chosen, methods = request.subject.chosen, (*CELL_BY_CELL, GRAD_CAM)
    st.caption("How often the peak of a box's own heatmap, at its default layer, falls inside it.")
    if not chosen.data:
        st.info("This needs the images that the detector was tested on, which are not at hand.")
        return
    images = workspace().data.load(chosen.data).splits["test"].sample(IMAGES)
    found = work_out(
        "Pointing",
        ("pointing", chosen.key),
        lambda progress: box_pointing_game(chosen.model, images, methods, BOXES, progress),
    )
    if found and not found.boxes:
        st.info("The detector finds nothing in its test images. Train it for longer.")
    elif found:
        hits = {method.name: share for method, share in found.hits.items()}
        _show_shares(hits | {"A random point": found.chance})
        st.caption(
            f"Of the first {found.boxes} boxes found in the test images. A cell-by-cell map can "
            "only light up where the box's cell sees, which helps it here."
        )


def _show_shares(shares: dict[str, float]) -> None:
    for column, (label, share) in zip(st.columns(len(shares)), shares.items(), strict=True):
        column.metric(label, f"{100 * share:.0f} %", border=True)
