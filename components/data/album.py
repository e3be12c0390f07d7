"""Classes that are filled one by one, by upload or camera."""

from functools import lru_cache
from pathlib import Path

import streamlit as st
from PIL import Image, ImageOps

from components.common.messages import plain, reporting_errors
from convscope.data.album import LONGEST_NAME, Album
from convscope.data.images import read_image

CURRENT = "album-class"
NEW = "album-new"
TAKEN = "album-taken"
THUMBNAIL = 64
MOST_SHOWN = 14


def album_editor(album: Album) -> int:
    """Returns how many classes have images."""
    classes = album.classes()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "New class",
            placeholder="Type its name and press Enter",
            max_chars=LONGEST_NAME,
            width=280,
            key=NEW,
            on_change=_add_class,
            args=(album,),
        )
        if not classes:
            st.caption("Name two or more classes, and give each about thirty images.")
            return 0
        if st.session_state.get(CURRENT) not in classes:
            st.session_state[CURRENT] = next(iter(classes))
        label = st.pills("Class to fill", classes, format_func=plain, required=True, key=CURRENT)
    assert label is not None
    inputs, contents = st.columns(2, gap="medium")
    with inputs:
        _inputs(album, label)
    with contents:
        _contents(album, label, classes[label])
    st.caption(plain(" · ".join(f"{name}: {len(paths)} images" for name, paths in classes.items())))
    return sum(bool(paths) for paths in classes.values())


def _inputs(album: Album, label: str) -> None:
    # A new key empties the widget, ready for the next image.
    key = f"album-input-{st.session_state.get(TAKEN, 0)}"
    if st.toggle("Use the camera"):
        st.camera_input(
            "Photo",
            key=f"{key}-camera",
            label_visibility="collapsed",
            on_change=_take,
            args=(album, label, f"{key}-camera"),
        )
    else:
        st.file_uploader(
            "Images",
            accept_multiple_files=True,
            key=key,
            label_visibility="collapsed",
            on_change=_take,
            args=(album, label, key),
        )


def _contents(album: Album, label: str, paths: list[Path]) -> None:
    with st.container(horizontal=True):
        st.button(
            "Remove the last image",
            icon=":material/undo:",
            type="tertiary",
            disabled=not paths,
            on_click=album.remove_last,
            args=(label,),
        )
        with st.popover("Remove the class", type="tertiary", key=f"album-remove-{label}"):
            st.button(
                f"Remove it and its {len(paths)} images", on_click=album.remove_class, args=(label,)
            )
    if paths:
        st.image([_thumbnail(path) for path in paths[::-1][:MOST_SHOWN]], width=THUMBNAIL)


def _add_class(album: Album) -> None:
    if st.session_state[NEW].strip():
        with reporting_errors():
            st.session_state[CURRENT] = album.add_class(st.session_state[NEW])
    st.session_state[NEW] = ""


def _take(album: Album, label: str, key: str) -> None:
    given = st.session_state[key] or []
    for upload in given if isinstance(given, list) else [given]:
        with reporting_errors():
            album.add(label, upload.name, upload.getvalue())
    st.session_state[TAKEN] = st.session_state.get(TAKEN, 0) + 1


@lru_cache(maxsize=256)
def _thumbnail(path: Path) -> Image.Image:
    """An album names its files by their content, so a path always shows the same."""
    return ImageOps.fit(read_image(path, min_side=2 * THUMBNAIL), (2 * THUMBNAIL, 2 * THUMBNAIL))
