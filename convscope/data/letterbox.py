"""Fits an image into a shape without changing its proportions."""

import numpy as np
from PIL import Image

from convscope.data.images import pixels_of

GROUND = 114


def letterbox_place(
    width: int, height: int, shape: tuple[int, int, int]
) -> tuple[int, int, int, int]:
    """Where an image of this size lies in `shape`: left, top, width and height."""
    scale = min(shape[2] / width, shape[1] / height)
    across, down = max(1, round(width * scale)), max(1, round(height * scale))
    return (shape[2] - across) // 2, (shape[1] - down) // 2, across, down


def letterboxed(image: Image.Image, shape: tuple[int, int, int]) -> np.ndarray:
    left, top, across, down = letterbox_place(*image.size, shape)
    pixels = np.full((shape[1], shape[2], shape[0]), GROUND, np.uint8)
    pixels[top : top + down, left : left + across] = pixels_of(image, (shape[0], down, across))
    return pixels
