"""Choosing an image: an upload, the camera's, a sample, or one of the test images."""

from collections.abc import Collection

import streamlit as st
from PIL import Image

from components.common.choices import remember, remembered
from components.common.messages import collecting_errors, show_error, showing_errors
from components.common.model_picker import Chosen
from components.common.pictures import Picture, from_test_split, own_pictures, samples
from components.common.server import workspace
from convscope.data.images import SUFFIXES, read_image
from convscope.workspace.photos import MOST_PHOTOS, add_photo, remove_photos

DEFAULT_SAMPLE = "cat"
SHORT_SIDE = 600  # at which a large JPEG decodes much faster
CHOICE = "picture"  # its key, and whether it was chosen for a detector
PROBLEMS, UPLOADS = "picture-problems", "picture-uploads"


def pick_image(chosen: Chosen | None = None) -> Picture:
    """By default a test image where the network's own are at hand, and otherwise a photo."""
    data, detects = chosen and chosen.data, bool(chosen and chosen.detects)
    tests: dict[str, Picture] = {}
    default = DEFAULT_SAMPLE
    with showing_errors():  # the run's data may have been spoilt since, and other images still work
        if data:
            tests, default = from_test_split(workspace().data.load(data))
    _take_uploads()
    own = own_pictures()
    pictures = dict(reversed(own.items())) | samples() | tests
    names = {key: picture.name for key, picture in pictures.items()}
    wanted, for_detector = remembered(CHOICE, (None, False))
    # A sample photo that was chosen for a classifier holds nothing that a detector knows.
    stale = detects and not for_detector and wanted in samples() and tests
    st.session_state.picture = wanted if wanted in pictures and not stale else default

    def keep() -> None:
        remember(CHOICE, [st.session_state.picture, detects])
        st.session_state[PROBLEMS] = []

    key = st.selectbox(
        "Image", list(names), format_func=names.__getitem__, key="picture", on_change=keep
    )
    help = f"Your workspace keeps the latest {MOST_PHOTOS}, until you remove them."
    st.file_uploader("Your own images", SUFFIXES, True, _uploader_key(), help=help)
    for problem in st.session_state.get(PROBLEMS, ()):
        show_error(problem)
    with st.container(horizontal=True, vertical_alignment="center"):
        camera = st.toggle("Camera", key="camera")
        if own:
            _removal(key, own)
    if camera:
        st.camera_input("Camera", "shot", on_change=_take_shot, label_visibility="collapsed")
    return pictures[key]


def bring(name: str, image: Image.Image) -> None:
    """Makes it one of the user's own images, and the chosen one."""
    remember(CHOICE, [add_photo(workspace(), name, image), False])


def _take_uploads() -> None:
    """A new uploader replaces each used one, since its files are in the workspace by then."""
    if files := st.session_state.get(_uploader_key()):
        _read([(file.name, file.getvalue()) for file in files])
        st.session_state[UPLOADS] = st.session_state.get(UPLOADS, 0) + 1


def _uploader_key() -> str:
    return f"upload-{st.session_state.get(UPLOADS, 0)}"


def _take_shot() -> None:
    if st.session_state.shot:
        _read([("camera", st.session_state.shot.getvalue())])
        st.session_state.camera = False


def _read(files: list[tuple[str, bytes]]) -> None:
    problems = st.session_state[PROBLEMS] = list[str]()
    if len(files) > MOST_PHOTOS:
        problems.append(f"Only the first {MOST_PHOTOS} of {len(files)} files were read.")
    for name, content in files[:MOST_PHOTOS]:
        with collecting_errors(problems.append):
            bring(name, read_image(content, f"`{name.replace('`', '')}`", SHORT_SIDE))


def _removal(chosen: str, own: Collection[str]) -> None:
    offers = {"This image": [chosen]} if chosen in own else {}
    offers[f"All my images ({len(own)})"] = list(own)

    def remove() -> None:
        remove_photos(workspace(), offers[st.session_state["remove-pictures"]])
        st.session_state[PROBLEMS] = []

    st.menu_button("Remove", offers, key="remove-pictures", on_click=remove, type="tertiary")
