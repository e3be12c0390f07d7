"""Draws maps, alone and over the image that they explain."""

from io import BytesIO

import numpy as np
from matplotlib import colormaps
from PIL import Image

OPACITY = 0.6
SMALLEST_SHOWN_SIDE = 256
COLOUR_MAP = "inferno"  # its brightness rises steadily, so it reads without colour vision


def coloured(values: np.ndarray, colour_map: str = COLOUR_MAP) -> Image.Image:
    """`values` are from 0 to 1."""
    return Image.fromarray(colormaps[colour_map](values, bytes=True)[..., :3])


def enlarged(image: Image.Image) -> Image.Image:
    """A small image at a whole multiple of its size, so that its pixels stay sharp."""
    factor = -(-SMALLEST_SHOWN_SIDE // max(image.size))
    return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)


def stretched(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The map over an image of this width and height. The network saw all of it, squeezed."""
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))


def overlay(image: Image.Image, values: np.ndarray, opacity: float = OPACITY) -> Image.Image:
    photo = enlarged(image.convert("RGB"))
    heat = coloured(values).resize(photo.size, Image.Resampling.BILINEAR)
    return Image.blend(photo, heat, opacity)


def encoded(image: Image.Image, format: str = "PNG") -> bytes:
    file = BytesIO()
    image.save(file, format, compress_level=1, quality=90)
    return file.getvalue()
