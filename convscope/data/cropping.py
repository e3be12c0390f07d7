"""Keeps the middle of an image, as torchvision's `Resize` and `CenterCrop` do together."""

import numpy as np
from PIL import Image

from convscope.data.images import pixels_of


def crop_place(
    width: int, height: int, shape: tuple[int, int, int], share: float
) -> tuple[int, int, int, int]:
    """Where the whole image would lie around `shape`: left, top, width and height.

    An image of just that shape is taken to be cropped already.
    """
    if (height, width) == shape[1:]:
        return 0, 0, width, height
    least_height, least_width = (round(side / share) for side in shape[1:])
    across = max(least_width, least_height * width // height)
    down = max(least_height, least_width * height // width)
    return -round((across - shape[2]) / 2), -round((down - shape[1]) / 2), across, down


def centre_cropped(image: Image.Image, shape: tuple[int, int, int], share: float) -> np.ndarray:
    """Only the part that is kept is resized, so that a long strip takes no memory."""
    left, top, across, down = crop_place(*image.size, shape, share)
    x, y = image.width / across, image.height / down
    box = (-left * x, -top * y, (shape[2] - left) * x, (shape[1] - top) * y)
    inside = (*box[:2], min(box[2], image.width), min(box[3], image.height))
    return pixels_of(image.resize((shape[2], shape[1]), Image.Resampling.BILINEAR, inside), shape)
