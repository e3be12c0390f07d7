"""Bringing in the user's own images."""

from collections.abc import Callable, Hashable
from functools import partial

import streamlit as st

from components.common.choices import DATA, remember
from components.common.messages import show_error, showing_errors
from components.common.server import workspace
from components.data.album import album_editor
from components.data.reading import reading_panel
from convscope.data.importers.opening import Origin
from convscope.progress import Progress

ADDING = "adding-data"
WAYS = ("ZIP or files", "Folder", "Path", "Class by class")
LAYOUTS = (
    "One folder of images a class; images with a table of labels; Parquet, .npz or idx files. "
    "For a detector: images with Pascal VOC, COCO, YOLO, LabelMe or CVAT labels, or a table of "
    "boxes."
)

Keep = Callable[[str, Progress], str]


def importer() -> None:
    ways = [way for way in WAYS if way != "Path" or workspace().takes_paths]
    way = st.segmented_control(
        "Source", ways, default=WAYS[0], required=True, label_visibility="collapsed"
    )
    keep = _album() if way == "Class by class" else _path() if way == "Path" else _uploads(way)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", placeholder="Optional", max_chars=60, width=280)
        pressed = st.button("Import", type="primary", disabled=keep is None)
    if pressed and keep:
        with showing_errors():
            remember(DATA, _with_progress(keep, name))
            st.session_state[ADDING] = False
            st.rerun()


def _uploads(way: str) -> Keep | None:
    uploads = st.file_uploader(
        LAYOUTS, accept_multiple_files="directory" if way == "Folder" else True, key=f"up-{way}"
    )
    if not uploads:
        return None

    contents = {upload.name: upload.getvalue() for upload in uploads}
    if len(contents) < len(uploads):
        show_error("Two of the files have the same name. Remove one, or upload a ZIP.")
        return None
    return _once_read(contents, tuple(upload.file_id for upload in uploads))


def _path() -> Keep | None:
    text = st.text_input(
        "Path of a folder, an archive, a table or an .npz file",
        placeholder="~/Pictures/my-classes",
        help=f"The quickest way for many images, since nothing is uploaded. {LAYOUTS}",
    )
    if text.strip():
        with showing_errors():
            path = workspace().data.path_of(text)
            return _once_read(path, path)
    return None


def _once_read(origin: Origin, identity: Hashable) -> Keep | None:
    choices = reading_panel(origin, identity)
    return partial(workspace().data.keep, origin, choices=choices) if choices else None


def _album() -> Keep | None:
    filled = album_editor(workspace().data.album)
    return workspace().data.keep_album if filled >= 2 else None


def _with_progress(keep: Keep, name: str) -> str:
    bar = st.progress(0, "Reading the images…")
    shown = 0

    def show(share: float) -> None:
        nonlocal shown
        percent = int(100 * share)
        if percent > shown:
            shown = percent
            bar.progress(percent, "Reading the images…" if share < 1 else "Finding duplicates…")

    try:
        return keep(name, show)
    finally:
        bar.empty()
