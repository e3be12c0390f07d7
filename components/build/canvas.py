"""The picture of the network, with the palette. The browser only draws and reports gestures."""

from typing import Any

import streamlit as st

from components.build import actions
from components.build.layout import grid
from components.common.browser_parts import component_beside
from convscope.architecture import Fit, edits
from convscope.architecture.fitting import Step
from convscope.architecture.layers import INPUT, split_link
from convscope.palette import FAMILIES, GREY
from convscope.units import count_text, shape_text

KEY = "canvas"
_component = component_beside(__file__)


def canvas(fitted: Fit) -> None:
    cells = grid(fitted)
    shape = shape_text(fitted.architecture.input)
    image = {"id": INPUT, "title": "Input", "colour": GREY, "shape": shape}
    predicting = {step.id for step in fitted.inferring}
    training = {step.id for step in fitted.training}
    cards: list[dict[str, Any]] = [image]
    for step in fitted.steps:
        card = _card(step, fitted.stages[step.id])
        if step.id in predicting:
            card["share"] = round(step.macs / (fitted.macs or 1), 3)
        else:
            card["aside"] = "training only" if step.id in training else "unused"
        cards.append(card)
    data = {
        "cards": [card | vars(cells[card["id"]]) for card in cards],
        "links": [[split_link(link)[0], step.id] for step in fitted.steps for link in step.sources],
        "selection": actions.selection(),
        "palette": [
            [entry.name, entry.title, entry.family, FAMILIES[entry.family], entry.sentence]
            for entry in actions.available_blocks().values()
        ],
    }
    _component(key=KEY, data=data, on_gesture_change=_on_gesture)


def _card(step: Step, stage: int) -> dict[str, Any]:
    repeat = f" ×{step.layer.repeat}" if step.layer.repeat > 1 else ""
    costs = f"{count_text(step.params)} params · {count_text(step.macs)} MACs"
    unfitted = "Does not fit" if step.cause else "Waits for an earlier layer"
    return {
        "id": step.id,
        "position": step.number - 1,
        "stage": stage,
        "title": step.entry.title + repeat,
        "colour": FAMILIES[step.entry.family],
        "shape": " + ".join(map(shape_text, step.out_shapes)) or "?",
        "costs": costs if step.parts else unfitted,
        "broken": bool(step.cause),
    }


def _on_gesture() -> None:
    match st.session_state[KEY]["gesture"]:
        case ["select", *layer_ids]:
            actions.select(*layer_ids)
        case ["add", block, position]:
            actions.add_block(block, position)
        case ["move", layer_id, position]:
            actions.apply(edits.move, layer_id, position)
            actions.select(layer_id)
        case ["link", source, target]:
            actions.apply(edits.link, source, target)
        case ["delete", *layer_ids]:
            actions.delete(*layer_ids)
        case ["open", layer_id]:
            actions.select(layer_id)
            st.session_state.look_inside = True
