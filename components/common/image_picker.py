"""Choosing an image: an upload, the camera's, a sample, or one of the test images."""

from collections.abc import Collection
from io import BytesIO

import streamlit as st
from PIL import Image, ImageOps

from components.common.choices import remember, remembered
from components.common.messages import collecting_errors, show_error
from components.common.model_picker import Chosen
from components.common.pictures import Picture, from_test_split, own_pictures, samples
from components.common.server import workspace
from components.common.working import reserving
from convscope.data.images import MAX_PIXELS, SUFFIXES, opened_image, read_image
from convscope.inference.inputs import SHORT_SIDE
from convscope.workspace.photos import MOST_PHOTOS, add_photo, is_deep, remove_photos

DEFAULT_SAMPLE = "cat"
CHOICE = "picture"  # its key, and the task that it was chosen for
PROBLEMS = "picture-problems"
UPLOADS = "picture-uploads"
DECODING_BYTES_A_PIXEL = 16


def pick_image(chosen: Chosen | None = None) -> Picture:
    """Shows the select box, and under it the ways to bring one's own images."""
    picture = select_image(chosen)
    offer_own_images(picture)
    return picture


def select_image(chosen: Chosen | None = None) -> Picture:
    """Opens on a test image where the network's own are at hand, and otherwise on a photo."""
    task = chosen.model.blueprint.task if chosen else None
    tests, default = (
        from_test_split(chosen.data) if chosen and chosen.data else ({}, DEFAULT_SAMPLE)
    )
    _take_uploads()
    pictures = dict(reversed(own_pictures().items())) | samples() | tests
    names = {key: picture.name for key, picture in pictures.items()}
    wanted, wanted_for = remembered(CHOICE, (None, None))
    # A sample photo that was chosen for another task may hold nothing that this network knows.
    stale = wanted_for != task and wanted in samples() and tests
    st.session_state.picture = wanted if wanted in pictures and not stale else default

    def keep() -> None:
        remember(CHOICE, [st.session_state.picture, task])
        st.session_state[PROBLEMS] = []

    key = st.selectbox(
        "Image", list(names), format_func=names.__getitem__, key="picture", on_change=keep
    )
    return pictures[key]


def offer_own_images(shown: Picture) -> None:
    own = own_pictures()
    help = f"Your workspace keeps the latest {MOST_PHOTOS}, until you remove them."
    st.file_uploader("Your own images", SUFFIXES, True, _uploader_key(), help=help)
    for problem in st.session_state.get(PROBLEMS, ()):
        show_error(problem)
    with st.container(horizontal=True, vertical_alignment="center"):
        camera = st.toggle("Camera", key="camera")
        if own:
            _offer_removal(shown.key, own)
    if camera:
        st.camera_input("Camera", "shot", on_change=_take_shot, label_visibility="collapsed")


def bring(name: str, image: Image.Image) -> None:
    """Makes it one of the user's own images, and the chosen one."""
    remember(CHOICE, [add_photo(workspace(), name, image), None])


def _take_uploads() -> None:
    """Keeps the uploaded files in the workspace, and replaces the uploader by an empty one."""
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
    most_pixels = int(min(MAX_PIXELS, workspace().memory_limit / DECODING_BYTES_A_PIXEL))
    with reserving("Reading an image", lambda: most_pixels * DECODING_BYTES_A_PIXEL):
        for name, content in files[:MOST_PHOTOS]:
            with collecting_errors(problems.append):
                quoted = f"`{name.replace('`', '')}`"
                bring(name, _decoded(content, quoted, most_pixels))


def _decoded(content: bytes, name: str, most_pixels: int) -> Image.Image:
    """Reads an upload upright. A 16-bit or float one keeps its values."""
    shown = read_image(content, name, SHORT_SIDE, max_pixels=most_pixels)
    with opened_image(BytesIO(content), name) as stored:
        return ImageOps.exif_transpose(stored) if is_deep(stored) else shown


def _offer_removal(chosen: str, own: Collection[str]) -> None:
    """Asks first, as deleting a run does. The popover closes with the change of its key."""

    def remove(keys: list[str]) -> None:
        remove_photos(workspace(), keys)
        st.session_state[PROBLEMS] = []

    with st.popover("Remove", type="tertiary", key=f"remove-{len(own)}-pictures"):
        if chosen in own:
            st.button("Remove this image", on_click=remove, args=([chosen],))
        if len(own) > 1 or chosen not in own:
            with st.expander(f"All my images ({len(own)})"):
                st.markdown("Remove them all for good? Your original files stay.")
                st.button("Remove them all", type="primary", on_click=remove, args=(list(own),))
