"""The network, or an uploaded ONNX file, in Netron."""

import onnx
import streamlit as st
from google.protobuf.message import DecodeError

from components.inspect.netron import show_netron
from convscope.analysis.viewing import viewing_graph
from convscope.architecture import Architecture, fit
from convscope.errors import InputError
from convscope.model import Blueprint

MAX_MEGABYTES = 190  # Streamlit sends at most 200 MB in one message


def graph(blueprint: Blueprint) -> None:
    place = st.container()
    upload = st.file_uploader("Or open an ONNX file of your own", max_upload_size=MAX_MEGABYTES)
    content = _checked(upload.getvalue(), upload.name) if upload else viewing_graph(blueprint)
    with place:
        show_netron(content)


def following_graph(network: Architecture) -> None:
    """For the Build page. While the network does not fit, the last graph stays."""
    if network.layers and not fit(network).problems:
        st.session_state.last_graph = viewing_graph(Blueprint.of(network))
    if content := st.session_state.get("last_graph"):
        show_netron(content)


def _checked(content: bytes, name: str) -> bytes:
    try:
        if onnx.load_model_from_string(content).HasField("graph"):
            return content
    except DecodeError:
        pass
    raise InputError(f"`{name}` is not an ONNX model. Remove it to see the network again.")
