"""The pointing game, for data in which the object's place is known."""

import streamlit as st

from components.common.server import workspace
from components.common.working import work_out
from components.explain.request import Request
from convscope.explain.pointing import pointing_game

IMAGES = 200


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
        for column, (label, share) in zip(st.columns(3), scores.items(), strict=True):
            column.metric(label, f"{100 * share:.0f} %", border=True)
