"""The pointing game, for data in which the objects' places are known."""

import streamlit as st

from components.common.working import reserving, work_out
from components.explain.request import Request
from convscope.explain.heatmaps.pointing import Pointing, pointing_game
from convscope.explain.memory import heatmap_bytes
from convscope.progress import Progress

IMAGES = 200


def show_pointing_game(request: Request) -> None:
    chosen = request.subject.chosen
    rules = request.subject.explainer.pointing
    st.caption(rules.about)
    test = chosen.data.splits["test"] if chosen.data else None
    if test is None or (test.boxes is None and test.objects is None):
        st.info(rules.without_data)
        st.page_link("pages/train.py", label="Go to Train", icon=":material/play_circle:")
        return
    method, layer = request.resolved()
    methods = rules.methods or (method,)
    name = None if rules.methods else layer.name

    def play(progress: Progress) -> Pointing:
        with reserving("The pointing game", lambda: heatmap_bytes(chosen.model, method, layer)):
            images = test.sample(IMAGES)
            return pointing_game(chosen.model, images, methods, name, rules.most, progress)

    found = work_out("Pointing", ("pointing", chosen.key, methods, name), play)
    if found and not found.objects:
        st.info("The network finds nothing in its test images. Train it for longer.")
    elif found:
        hits = f"hits, of {found.objects} {rules.counted}"
        shares = {f"{one.name} {hits}": share for one, share in found.hits.items()}
        _show_shares(shares)
        _show_shares({"Always the centre": found.centre, "A random point": found.chance})


def _show_shares(shares: dict[str, float]) -> None:
    for column, (label, share) in zip(st.columns(3), shares.items(), strict=False):
        column.metric(label, f"{100 * share:.0f} %", border=True)
