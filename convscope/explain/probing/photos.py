"""The sample photos as a batch, for networks whose own images are not at hand."""

from functools import cache

import numpy as np

from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.data.preprocessing import Preprocessing

NAME = "sample photos"


@cache
def photo_batch() -> np.ndarray:
    square = Preprocessing(shape=(3, 224, 224))
    return np.stack([square.pixels(read_image(path)) for path in sample_photos().values()])
