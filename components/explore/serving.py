"""Shows the view, and answers what it asks for. A camera's frames are used once and dropped."""

from pathlib import Path

import streamlit as st
from pydantic import Base64Bytes, Field

from components.common.messages import showing_errors
from components.common.model_picker import Chosen, load
from components.common.pictures import Picture
from components.common.working import reserving
from components.explore.visit import Visit
from convscope.data.images import read_image
from convscope.explore import view
from convscope.explore.scene import Request, Scene, scene_bytes
from convscope.validation import Frozen, located

STYLE = Path(__file__).with_name("page.css")
KEY = "explore-view"
VISIT = "explore-visit"
LARGEST_FRAME_BYTES = 10**6
LARGEST_FRAME_PIXELS = 512**2

_view = st.components.v2.component(
    "explore",
    css=view.style(),
    js=view.script() + Path(__file__).with_name("mount.js").read_text("utf-8"),
)


class Message(Frozen):
    number: int
    subject: str
    request: Request
    frame: Base64Bytes | None = Field(default=None, max_length=LARGEST_FRAME_BYTES)


@st.fragment
def show_view(name: str, picture: Picture) -> None:
    """Takes the network's name, since a fragment's arguments stay in memory."""
    with showing_errors():
        chosen = load(name)
        with reserving("Exploring this network", lambda: scene_bytes(chosen.model)):
            scene = _answer(chosen, _visit(chosen, picture))
        _view(key=KEY, data=scene, on_message_change=lambda: None)


def _visit(chosen: Chosen, picture: Picture) -> Visit:
    visit = st.session_state.get(VISIT)
    if not visit or (visit.model_key, visit.picture) != (chosen.key, picture.key):
        visit = st.session_state[VISIT] = Visit(chosen, picture, visit)
    return visit


def _answer(chosen: Chosen, visit: Visit) -> Scene:
    sent = st.session_state.get(KEY, {}).get("message")
    with located():
        message = Message.model_validate(sent) if sent else None
    if not message or message.subject != visit.subject:
        return visit.scene(chosen, visit.request, None) | {"answering": None}
    frame = None
    if message.frame:
        frame = read_image(message.frame, "The frame", max_pixels=LARGEST_FRAME_PIXELS)
    return visit.scene(chosen, message.request, frame) | {"answering": message.number}
