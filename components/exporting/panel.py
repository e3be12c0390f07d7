"""A finished run as files, and a run file as a run."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from components.adding.consent import ask_to_trust
from components.common.choices import RUN, remember
from components.common.messages import plain, show_error, showing_errors
from components.common.server import session, workspace
from convscope.api.exporting import import_upload
from convscope.architecture import to_yaml
from convscope.errors import InputError
from convscope.export.bundle import file_stem, python_bundle
from convscope.export.figure import architecture_svg
from convscope.model import Model
from convscope.usercode.trust import UntrustedCodeError
from convscope.workspace import Run, Status
from convscope.workspace.lookup import find_model
from convscope.workspace.run_file import SUFFIX, require_exportable, run_bytes

DOWNLOAD = ":material/download:"
UNTRUSTED = "untrusted-run-file"


def export_run(run: Run) -> None:
    if run.status is not Status.FINISHED:
        st.info("A run can be exported once it has finished.")
        return
    model = find_model(workspace(), run)
    blueprint = model.blueprint
    stem = file_stem(blueprint.name)
    python, onnx, whole = (
        column.container(border=True, height="stretch") for column in st.columns(3)
    )
    with python:
        _python(model, stem)
    with onnx:
        _describe("ONNX", "Takes any batch size. Labels and preprocessing are in its metadata.")
        _onnx(run, model, f"{stem}.onnx")
    with whole, showing_errors():
        _describe("The whole run", "Weights, recipe and curves, for another workspace to import.")
        require_exportable(workspace(), run)
        _offer("Run file", f"{file_stem(run.name)}{SUFFIX}", partial(run_bytes, workspace(), run))
    if blueprint.reshapings or blueprint.quantised:
        st.caption(f"YAML and the figure cannot express its compression: {blueprint.history}.")
    elif source := blueprint.architecture:
        with st.container(border=True):
            words, picture = st.columns([1, 2])
            figure = architecture_svg(source)
            picture.image(figure)
            with words:
                _describe("The architecture", "A vector figure, and the file that Build opens.")
                _offer("SVG figure", f"{stem}.svg", figure.encode)
                _offer("YAML", f"{stem}.yaml", to_yaml(source).encode)


def import_run() -> None:
    key = f"run-file-{st.session_state.get('run-files-taken', 0)}"
    st.file_uploader(
        "Import a run file", type=SUFFIX[1:], key=key, on_change=_take_run_file, args=(key,)
    )
    if waiting := st.session_state.get(UNTRUSTED):
        upload, files = waiting
        accept = partial(_import, upload, trust_code=True)
        ask_to_trust(upload.name, files, accept, partial(st.session_state.pop, UNTRUSTED, None))
    match st.session_state.pop("run-file-outcome", None):
        case Run() as run:
            st.success(f"Imported {plain(run.label)}", icon=":material/check:")
        case str() as problem:
            show_error(problem)


def _take_run_file(key: str) -> None:
    """Imports the upload. As a callback, it puts the run in every list before they are drawn."""
    upload = st.session_state[key]
    if upload is None:
        return
    st.session_state["run-files-taken"] = st.session_state.get("run-files-taken", 0) + 1
    _import(upload)


def _import(upload: UploadedFile, trust_code: bool = False) -> None:
    st.session_state.pop(UNTRUSTED, None)
    try:
        run = import_upload(session(), upload, upload.name, trust_code)
        st.session_state["run-file-outcome"] = run
        remember(RUN, run.id)
    except UntrustedCodeError as error:
        st.session_state[UNTRUSTED] = upload, error.files
    except InputError as error:
        st.session_state["run-file-outcome"] = str(error)


def _describe(title: str, sentence: str) -> None:
    st.markdown(f"**{title}**")
    st.caption(sentence)


def _offer(label: str, name: str, content: Callable[[], bytes]) -> None:
    st.download_button(label, content, name, icon=DOWNLOAD, on_click="ignore")


def _python(model: Model, stem: str) -> None:
    if model.blueprint.quantised:
        _describe("PyTorch", "Only ONNX Runtime can run an INT8 model. Take the ONNX file.")
        return
    _describe(
        "PyTorch", f"Needs no Convscope, and predicts as it does: `python {stem}.py photo.jpg`"
    )
    _offer("Python and weights", f"{stem}.zip", partial(python_bundle, model))


def _onnx(run: Run, model: Model, name: str) -> None:
    """Offers the ONNX file. Converting takes seconds and may fail, so it waits for a click."""
    if model.blueprint.quantised:
        _offer("ONNX file", name, partial(session().export_onnx, model))
        return
    made_for, content = st.session_state.get("onnx", (None, b""))
    place = st.empty()
    if made_for != (run.id, run.created):  # an added model can be replaced under its id
        if not place.button("Convert to ONNX", icon=":material/sync_alt:"):
            return
        content = b""
        with showing_errors(), st.spinner("Converting…"):
            content = session().export_onnx(model)
            st.session_state.onnx = (run.id, run.created), content
    if content:
        with place:
            _offer("ONNX file", name, lambda: content)
