"""Bringing in the user's own images."""

from collections.abc import Callable

import streamlit as st

from components.common.choices import DATA, remember
from components.common.messages import showing_errors
from components.common.server import workspace
from components.data.album import album_editor
from convscope.errors import InputError
from convscope.progress import Progress

ADDING = "adding-data"
WAYS = ("ZIP or files", "Folder", "Path", "Class by class")
LAYOUTS = (
    "One folder of images a class, with or without train, val and test folders around them; "
    "images with a CSV of labels; .npz files; or MNIST's idx files. For a detector: images with "
    "Pascal VOC, COCO or YOLO labels."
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

    def keep(name: str, progress: Progress) -> str:
        contents = {upload.name: upload.getvalue() for upload in uploads}
        if len(contents) < len(uploads):
            raise InputError("Two of the files have the same name. Remove one, or upload a ZIP.")
        return workspace().data.keep(contents, name, progress)

    return keep


def _path() -> Keep | None:
    text = st.text_input(
        "Path of a folder, ZIP, CSV or .npz file", placeholder="~/Pictures/my-classes",
        help=f"The quickest way for many images, since nothing is uploaded. {LAYOUTS}",
    )  # fmt: skip
    store = workspace().data
    return lambda name, progress: store.keep(store.path_of(text), name, progress)


def _album() -> Keep | None:
    filled = album_editor(workspace().data.album)
    return workspace().data.keep_album if filled >= 2 else None


def _with_progress(keep: Keep, name: str) -> str:
    bar, shown = st.progress(0, "Reading the images…"), 0

    def show(share: float) -> None:
        nonlocal shown
        if (percent := int(100 * share)) > shown:
            shown = percent
            bar.progress(percent, "Reading the images…" if share < 1 else "Finding duplicates…")

    try:
        return keep(name, show)
    finally:
        bar.empty()
