"""The images that a page can show a network: the user's own, the samples, and test images."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
import streamlit as st
from PIL import Image

from components.common.server import workspace
from convscope.data.builtin.photos import sample_photos
from convscope.data.dataset import DataSet, Split
from convscope.data.images import read_image
from convscope.data.objects import present
from convscope.data.preprocessing import to_image
from convscope.model import Model
from convscope.workspace.photos import all_photos

TEST_IMAGES = 100
OBJECTS_TO_OPEN_ON = 3

_read = lru_cache(maxsize=16)(read_image)


@dataclass(frozen=True)
class Picture:
    """An image on offer. Caches are shared between visitors, so its key comes from the pixels."""

    key: str
    name: str
    load: Callable[..., Image.Image]  # takes a `value_range`

    @property
    def image(self) -> Image.Image:
        return self.load(value_range=None)

    def seen_by(self, model: Model) -> Image.Image:
        """Scales a 16-bit or float image as the model's training images were."""
        return self.load(value_range=model.preprocessing.value_range)


def own_pictures() -> dict[str, Picture]:
    """Returns the user's images, the oldest first."""
    photos = all_photos(workspace())
    return {one.key: Picture(one.key, one.name, partial(_read, one.path)) for one in photos}


@cache
def samples() -> dict[str, Picture]:
    paths = sample_photos().items()
    return {name: Picture(name, name, partial(_read, path)) for name, path in paths}


def from_test_split(data: DataSet) -> tuple[dict[str, Picture], str]:
    """Returns some test images, and the key of the one to open on."""
    kept = st.session_state.get("test-images")
    if kept is None or kept[0] is not data:
        split = data.splits["test"].sample(TEST_IMAGES)
        pictures = {}
        digest = hashlib.sha256(np.ascontiguousarray(split.images).data).hexdigest()
        contents, opening = _contents(split, data.classes)
        for number, (pixels, content) in enumerate(zip(split.images, contents, strict=True), 1):
            key = f"{digest} {number}"
            name = f"test image {number} · {content}"
            pictures[key] = Picture(key, name, partial(_stored, pixels))
        kept = st.session_state["test-images"] = (data, pictures, list(pictures)[opening])
    return kept[1:]


def _stored(pixels: np.ndarray, value_range: object) -> Image.Image:
    """A data set's images were scaled when they were imported."""
    return to_image(pixels)


def _contents(split: Split, classes: tuple[str, ...]) -> tuple[list[str], int]:
    """Says what each image shows, and which is the first to show enough."""
    if split.objects is None:
        return [classes[label] for label in split.labels], 0
    counts = [len(present(own)) for own in split.objects]
    words = [f"{count} object{'s' * (count != 1)}" for count in counts]
    return words, int(np.minimum(counts, OBJECTS_TO_OPEN_ON).argmax())
