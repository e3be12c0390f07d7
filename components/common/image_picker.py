"""Choosing an image: an upload, the camera's, a sample, or one of the test images."""

import hashlib
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from uuid import uuid4

import numpy as np
import streamlit as st
from PIL import Image

from components.common.messages import show_error, showing_errors
from components.common.model_picker import Chosen
from components.common.server import workspace
from convscope.data.dataset import DataSet, Split
from convscope.data.images import SUFFIXES, read_image
from convscope.data.objects import present
from convscope.data.preprocessing import to_image
from convscope.data.samples import sample_photos
from convscope.errors import InputError

DEFAULT_SAMPLE = "cat"
TEST_IMAGES = 100
OBJECTS_TO_OPEN_ON = 3
MOST_PICTURES = 50
SHORT_SIDE, LONG_SIDE = 600, 1280  # plenty for a screen, and a large JPEG decodes much faster


@dataclass(frozen=True)
class Picture:
    name: str
    image: Image.Image
    key: str = field(default_factory=lambda: uuid4().hex)


@dataclass
class Album:
    """The user's own images, which follow them from page to page."""

    pictures: dict[str, Picture] = field(default_factory=dict)
    chosen: str | None = None
    for_detector: bool = False  # whether the choice was made for one
    problems: list[str] = field(default_factory=list)
    uploads: int = 0

    def add(self, name: str, image: Image.Image) -> None:
        taken = {picture.name for picture in self.pictures.values()}
        numbered = (f"{name} ({number})" if number > 1 else name for number in count(1))
        small = image.convert("RGB")
        small.thumbnail((LONG_SIDE, LONG_SIDE))
        picture = Picture(next(free for free in numbered if free not in taken), small)
        self.pictures = dict([*self.pictures.items(), (picture.key, picture)][-MOST_PICTURES:])
        self.chosen = picture.key

    def read(self, files: list[tuple[str, bytes]]) -> None:
        self.problems = []
        if len(files) > MOST_PICTURES:
            self.problems.append(f"Only the first {MOST_PICTURES} of {len(files)} files were read.")
        for name, content in files[:MOST_PICTURES]:
            try:
                self.add(name, read_image(content, f"`{name.replace('`', '')}`", SHORT_SIDE))
            except InputError as error:
                self.problems.append(str(error))


def album() -> Album:
    return st.session_state.setdefault("album", Album())


@cache
def samples() -> dict[str, Picture]:
    return {name: Picture(name, read_image(path), name) for name, path in sample_photos().items()}


def pick_image(chosen: Chosen | None = None) -> Picture:
    """By default a test image where the network's own are at hand, and otherwise a photo."""
    own, data, detects = album(), chosen and chosen.data, bool(chosen and chosen.detects)
    tests: dict[str, Picture] = {}
    default = DEFAULT_SAMPLE
    with showing_errors():  # the run's data may have been spoilt since, and other images still work
        if data:
            tests, default = _test_images(workspace().data.load(data))
    pictures = dict(reversed(own.pictures.items())) | samples() | tests
    names = {key: picture.name for key, picture in pictures.items()}
    # A sample photo that was chosen for a classifier holds nothing that a detector knows.
    stale = detects and not own.for_detector and own.chosen in samples() and tests
    st.session_state.picture = own.chosen if own.chosen in pictures and not stale else default

    def keep() -> None:
        own.chosen, own.for_detector, own.problems = st.session_state.picture, detects, []

    key = st.selectbox(
        "Image", list(names), format_func=names.__getitem__, key="picture", on_change=keep
    )
    _take_images(own)
    return pictures[key]


def _test_images(data: DataSet) -> tuple[dict[str, Picture], str]:
    """With the key of the one to open on. Keys come from the pixels, since caches are shared."""
    kept = st.session_state.get("test-images")
    if kept is None or kept[0] is not data:
        split, pictures = data.splits["test"].sample(TEST_IMAGES), {}
        digest = hashlib.sha256(np.ascontiguousarray(split.images).data).hexdigest()
        contents, opening = _contents(split, data.classes)
        for number, (pixels, content) in enumerate(zip(split.images, contents, strict=True), 1):
            key = f"{digest} {number}"
            pictures[key] = Picture(f"test image {number} · {content}", to_image(pixels), key)
        kept = st.session_state["test-images"] = (data, pictures, list(pictures)[opening])
    return kept[1:]


def _contents(split: Split, classes: tuple[str, ...]) -> tuple[list[str], int]:
    """What each image shows, and which is the first to show enough."""
    if split.objects is None:
        return [classes[label] for label in split.labels], 0
    counts = [len(present(own)) for own in split.objects]
    words = [f"{count} object{'s' * (count != 1)}" for count in counts]
    return words, int(np.minimum(counts, OBJECTS_TO_OPEN_ON).argmax())


def _take_images(own: Album) -> None:
    """A new uploader replaces each used one, since its files are in the album by then."""
    key = f"upload-{own.uploads}"

    def take_files() -> None:
        own.read([(file.name, file.getvalue()) for file in st.session_state[key]])
        own.uploads += 1

    def take_shot() -> None:
        if st.session_state.shot:
            own.read([("camera", st.session_state.shot.getvalue())])
            st.session_state.camera = False

    st.file_uploader(
        "Your own images", SUFFIXES, True, key, on_change=take_files,
        help=f"The latest {MOST_PICTURES} are kept until you close or refresh this tab.",
    )  # fmt: skip
    for problem in own.problems:
        show_error(problem)
    if st.toggle("Camera", key="camera"):
        st.camera_input("Camera", "shot", on_change=take_shot, label_visibility="collapsed")
