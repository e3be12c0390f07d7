"""From an image to the tensor that a network takes."""

import math

import numpy as np
import torch
from PIL import Image
from pydantic import Field
from torch import Tensor

from convscope.data.cropping import centre_cropped, crop_place
from convscope.data.images import pixels_of
from convscope.data.letterbox import letterbox_place, letterboxed
from convscope.validation import Frozen

DETECTOR_STRIDE = 32


class Preprocessing(Frozen):
    """The whole image is resized to `shape`, so nothing is cropped and heatmaps line up.

    With `letterbox` it keeps its proportions, and lies in the middle of a grey ground. A model
    from elsewhere may have a `crop`, and then sees only the middle.
    """

    shape: tuple[int, int, int]
    mean: tuple[float, ...] = (0.5,)
    std: tuple[float, ...] = (0.25,)
    letterbox: bool = False
    crop: float | None = Field(default=None, ge=0.25, le=1)  # the share of the shorter side
    value_range: tuple[float, float] | None = None  # black and white of a 16-bit or float file

    def pixels(self, image: Image.Image) -> np.ndarray:
        """The image as the network sees it: uint8, height × width × channels."""
        if self.crop:
            return centre_cropped(image, self.shape, self.crop)
        return (letterboxed if self.letterbox else pixels_of)(image, self.shape)

    def placement(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Where an image of this size lies in the input: left, top, width and height."""
        if self.crop:
            return crop_place(width, height, self.shape, self.crop)
        whole = (0, 0, self.shape[2], self.shape[1])
        return letterbox_place(width, height, self.shape) if self.letterbox else whole

    def tensor(self, image: Image.Image) -> Tensor:
        return self.batch(self.pixels(image)[None])

    def batch(self, images: np.ndarray) -> Tensor:
        """A data set's uint8 images (N × H × W × C), of any size or depth, as N × C × H × W."""
        channels, height, width = self.shape
        if images.shape[1:3] != (height, width) or images.shape[3] > channels:
            images = np.stack([self.pixels(to_image(image)) for image in images])
        return self.normalise(torch.tensor(images).permute(0, 3, 1, 2))

    def normalise(self, pixels: Tensor) -> Tensor:
        """Values from 0 to 255, N × C × H × W. One channel is spread over three where needed."""
        mean, std = (
            torch.tensor(v, device=pixels.device).view(-1, 1, 1) for v in (self.mean, self.std)
        )
        spread = pixels.expand(-1, self.shape[0], -1, -1).float()
        return torch.addcmul(-mean / std, spread, 1 / (255 * std))

    def restore(self, batch: Tensor) -> np.ndarray:
        """A normalised batch as uint8 images again, N × H × W × C."""
        values = batch.permute(0, 2, 3, 1) * torch.tensor(self.std) + torch.tensor(self.mean)
        return (255 * values).round().clamp(0, 255).byte().numpy()


def detector_shape(shape: tuple[int, int, int], side: int) -> tuple[int, int, int]:
    """Images of this shape with `side` as their longer side, in whole cells of the coarsest map."""
    channels, *sides = shape
    cells = (math.ceil(side * own / max(sides) / DETECTOR_STRIDE) for own in sides)
    height, width = (DETECTOR_STRIDE * count for count in cells)
    return channels, height, width


def to_image(pixels: np.ndarray) -> Image.Image:
    """One of a data set's images, as `read_image` would give it."""
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).convert("RGB")
