"""Draws maps, alone and over the image that they explain."""

import numpy as np
from matplotlib import colormaps
from PIL import Image

from convscope.data.images import enlarged

OPACITY = 0.6
COLOUR_MAP = "inferno"  # its brightness rises steadily, so it reads without colour vision


def coloured(values: np.ndarray, colour_map: str = COLOUR_MAP) -> Image.Image:
    """`values` are from 0 to 1."""
    return Image.fromarray(colormaps[colour_map](values, bytes=True)[..., :3])


def stretched(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The map over an image of this width and height. The network saw all of it, squeezed."""
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))


def overlay(image: Image.Image, values: np.ndarray, opacity: float = OPACITY) -> Image.Image:
    photo = enlarged(image.convert("RGB"))
    heat = coloured(values).resize(photo.size, Image.Resampling.BILINEAR)
    return Image.blend(photo, heat, opacity)
