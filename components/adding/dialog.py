"""The dialog that adds a model of the user's own."""

import ast
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st

from components.adding.details import model_details
from components.common.choices import LIBRARY, RUN, remember
from components.common.messages import plain, showing_errors
from components.common.server import session, workspace
from convscope.adding.options import AddOptions, labels_in, read_arguments
from convscope.api.adding import add_uploaded
from convscope.errors import InputError
from convscope.usercode.collecting import SETTINGS, defined_names
from convscope.validation import located
from convscope.workspace.added import find_added, free_name

if TYPE_CHECKING:
    from streamlit.runtime.uploaded_file_manager import UploadedFile

JUST_ADDED = "just-added"
CHECKPOINTS = ("pt", "pth", "ckpt", "safetensors", "th", "tar", "bin")
CROP_HELP = "0.875 for Resize(256) and CenterCrop(224). Left empty, the whole image is resized."
MEAN_HELP = "As in `Normalize`: for values from 0 to 1, one number or one for each channel."


@dataclass
class Brought:
    """What the upper part of the form holds."""

    source: str = ""
    name: str = ""
    files: list["UploadedFile"] = field(default_factory=list)
    weights: "UploadedFile | None" = None
    arguments: str = ""


def add_button() -> None:
    if st.button("Add your own model", icon=":material/add:", type="tertiary"):
        st.session_state.pop(JUST_ADDED, None)
        session().workers.warm_up()  # it imports PyTorch while the form is filled in
        _dialog()


@st.dialog("Add your own model", width="medium", on_dismiss="rerun")
def _dialog() -> None:
    run = find_added(workspace(), st.session_state.get(JUST_ADDED, ""))
    if run is None:
        _form()
        return
    st.success(f"{plain(run.name)} is added, and is in every list of networks and runs.")
    model_details(run, "dialog")
    if st.button("Done", type="primary"):
        st.rerun()


def _form() -> None:
    forms = {"Python code": _code, "Library network": _library, "ONNX file": _onnx}
    if not workspace().takes_paths:
        del forms["Python code"]
    kind = st.segmented_control("The network is", forms, default=next(iter(forms)), required=True)
    brought = forms[kind]()
    usual_name = free_name(workspace(), brought.name) if brought.name else ""
    left, right = st.columns(2)
    name = left.text_input("Name", placeholder=usual_name).strip() or usual_name
    labels = right.text_area(
        "Labels", placeholder="One a line, in the order of its outputs", height=68
    )
    preprocessing = _preprocessing()
    outcome = st.container()
    if not st.button("Add", type="primary"):
        return
    with outcome, showing_errors(), st.spinner("Reading and trying the model…"):
        if not brought.source:
            raise InputError("Choose the network first.")
        with located():
            options = AddOptions(
                name=name,
                weights=brought.weights.name if brought.weights else None,
                labels=labels_in(labels) or None,
                arguments=read_arguments(labels_in(brought.arguments.replace(";", "\n"))),
                **preprocessing,
            )
        uploads = {file.name: file.getvalue() for file in (*brought.files, brought.weights) if file}
        run = add_uploaded(session(), brought.source, options, uploads)
        st.session_state[JUST_ADDED] = run.id
        remember(RUN, run.id)
        remember(LIBRARY, run.id)
        st.rerun(scope="fragment")


def _code() -> Brought:
    files = st.file_uploader(
        "Its Python file, and any that it imports", ("py", *SETTINGS), accept_multiple_files=True
    )
    entries = []
    for file in files:
        with suppress(SyntaxError, ValueError):  # adding says what is wrong with it
            entries += [f"{file.name}:{name}" for name in defined_names(ast.parse(file.getvalue()))]
    left, right = st.columns(2)
    source = left.selectbox(
        "Class or function",
        entries,
        index=None,
        accept_new_options=True,
        placeholder="Choose, or type path/to/file.py:Name",
        help="Its code will run on this machine. For a file in a package, type its path.",
    )
    about = "Several are separated by semicolons."
    arguments = right.text_input("Arguments", placeholder="e.g. num_classes=10", help=about)
    source = (source or "").strip()
    return Brought(source, source.rpartition(":")[2], files, _weights(), arguments)


def _library() -> Brought:
    about = "Any timm:NAME or torchvision:NAME. The number of classes is read from the weights."
    source = st.text_input("Network", placeholder="e.g. timm:resnet18", help=about).strip()
    return Brought(source, f"my-{source.rpartition(':')[2]}" if source else "", [], _weights())


def _onnx() -> Brought:
    files = st.file_uploader(
        "The ONNX file, and its data file if it has one", accept_multiple_files=True
    )
    source = next((file.name for file in files if file.name.lower().endswith(".onnx")), "")
    return Brought(source, source.rpartition(".")[0], files)


def _weights() -> "UploadedFile | None":
    return st.file_uploader("Weights", CHECKPOINTS, help="Only its tensors are read.")


def _preprocessing() -> dict[str, Any]:
    st.caption(
        "How were its images prepared? A wrong answer gives plausible nonsense, so whatever you "
        "leave empty is assumed, shown, and can be checked on labelled images."
    )
    size, crop, mean, std = st.columns([2, 2, 3, 3])
    return {
        "input": size.text_input("Input", placeholder="e.g. 3x32x32").strip() or None,
        "crop": crop.number_input("Crop", 0.25, 1.0, None, 0.125, "%.3f", help=CROP_HELP),
        "mean": mean.text_input("Mean", placeholder="e.g. 0.5, 0.5, 0.5", help=MEAN_HELP).strip()
        or None,
        "std": std.text_input("Deviation", placeholder="e.g. 0.2, 0.2, 0.2").strip() or None,
    }
