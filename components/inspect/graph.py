"""The network, or an uploaded ONNX file, in Netron."""

import streamlit as st

from components.inspect.netron import show_netron
from components.inspect.onnx_file import OnnxFile, upload_onnx
from convscope.analysis.viewing import viewing_graph
from convscope.architecture import Architecture, fit
from convscope.model import Blueprint


def graph(blueprint: Blueprint) -> OnnxFile | None:
    """Draws the network, or else an uploaded file, which it returns."""
    place = st.container()
    file = upload_onnx(blueprint.structure)
    with place:
        show_netron(file.content if file else viewing_graph(blueprint))
    return file


def following_graph(network: Architecture) -> None:
    """Draws the network on Build. While it does not fit, the last graph stays."""
    if network.layers and not fit(network).problems:
        st.session_state.last_graph = viewing_graph(Blueprint.of(network))
    if content := st.session_state.get("last_graph"):
        show_netron(content)
