"""Whether a heatmap can be believed."""

import math

import streamlit as st

from components.common.messages import message
from components.explain.request import Request
from convscope.explain.heatmaps.faithfulness import STILL_ALIKE, Faithfulness

MOST_PIXELS_CHECKED_UNASKED = 48 * 48
ROAD_HELP = (
    "Half the gap in the class's probability between removing the pixels that the map ranks "
    "lowest and those it ranks highest. A faithful map beats random ones."
)
SHUFFLE_HELP = (
    "The map's rank correlation with the one that it becomes when weights are shuffled. From "
    f"{STILL_ALIKE} up, it says little about what was learned."
)


def wants_check(request: Request, key: str, *, unasked: bool = True) -> bool:
    """Offers the check where there is one. It starts switched on if it takes only a moment."""
    if not request.subject.explainer.checkable:
        return False
    method, _ = request.resolved()
    pixels = math.prod(request.subject.chosen.model.blueprint.shape[1:])
    quick = unasked and pixels <= MOST_PIXELS_CHECKED_UNASKED and not method.slow
    return st.toggle("Check faithfulness", quick, key=f"{key}-{quick}")


def show_doubts(doubts: list[str]) -> None:
    for doubt in doubts:
        st.warning(message(doubt), icon=":material/visibility_off:")


def show_faithfulness(found: Faithfulness) -> None:
    left, right = st.columns(2)
    left.metric("ROAD", f"{100 * found.road:+.1f} points", help=ROAD_HELP)
    left.markdown(_road_verdict(found))
    last = found.last_layer_shuffled
    every = found.all_layers_shuffled
    both = f"It is {last:.2f} with the last layer shuffled, and {every:.2f} with all of them."
    right.metric(
        "With shuffled weights", f"{max(last, every):.2f} alike", help=f"{SHUFFLE_HELP} {both}"
    )
    right.markdown(_weights_verdict(found))


def faithfulness_line(found: Faithfulness) -> str:
    return (
        f"ROAD {100 * found.road:+.1f} points  \n{_road_verdict(found)} {_weights_verdict(found)}"
    )


def _road_verdict(found: Faithfulness) -> str:
    words = "Beats" if found.beats_random else "Not above"
    return _badge(found.beats_random, f"{words} random ({100 * found.random_road:+.1f})")


def _weights_verdict(found: Faithfulness) -> str:
    words = "Follows" if found.follows_weights else "Ignores"
    return _badge(found.follows_weights, f"{words} the weights")


def _badge(good: bool, text: str) -> str:
    return (
        f":green-badge[:material/check: {text}]"
        if good
        else f":orange-badge[:material/close: {text}]"
    )
