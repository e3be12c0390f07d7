"""An uploaded ONNX file, which takes the network's place on the Netron tab."""

import math
from contextlib import suppress
from dataclasses import dataclass

import onnx
import streamlit as st
from google.protobuf.message import DecodeError

from components.common.messages import message
from components.common.server import workspace
from convscope.errors import InputError
from convscope.units import count_text

MAX_MEGABYTES = 190  # Streamlit sends at most 200 MB in one message
WORST_GROWTH = 100  # protobuf makes an object of about 200 bytes from a node of two


@dataclass(frozen=True)
class OnnxFile:
    name: str
    content: bytes
    stored_values: int
    operators: int


def upload_onnx(in_place_of: str) -> OnnxFile | None:
    """Choosing another network puts the file away."""
    label = "Or open an ONNX file of your own"
    upload = st.file_uploader(label, max_upload_size=MAX_MEGABYTES, key=f"onnx-{in_place_of}")
    if not upload:
        return None
    content = upload.getvalue()
    way_out = "Open it in Convscope on your own machine."
    workspace().require_memory(f"Reading `{upload.name}`", WORST_GROWTH * len(content), way_out)
    with suppress(DecodeError):
        model = onnx.load_model_from_string(content)
        if model.HasField("graph"):
            values = sum(math.prod(tensor.dims) for tensor in model.graph.initializer)
            return OnnxFile(upload.name, content, values, len(model.graph.node))
    raise InputError(f"`{upload.name}` is not an ONNX model. Remove it to see the network again.")


def onnx_totals(file: OnnxFile) -> None:
    about = f"{file.stored_values:,} weights and constants"
    st.metric("Values in the file", count_text(file.stored_values), help=about)
    st.metric("Operators in the file", f"{file.operators:,}")
    st.caption(message(f"Showing `{file.name}`. Remove it below to see the network again."))
