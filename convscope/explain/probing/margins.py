"""Tells the cells that lie on an image from those on a letterbox's grey margins."""

import torch
from torch import Tensor
from torch.nn import functional as F

from convscope.data.letterbox import GROUND
from convscope.data.preprocessing import Preprocessing


def image_pixels(batch: Tensor, preprocessing: Preprocessing) -> Tensor | None:
    """Marks the pixels that are not margin, N × H × W. Returns None where nothing is letterboxed.

    The margins are read off the pixels, since a data set stores its images with them.
    """
    if not preprocessing.letterbox:
        return None
    ground = preprocessing.normalise(torch.full((1, 1, 1, 1), GROUND, device=batch.device))
    drawn = ~torch.isclose(batch, ground, atol=1e-4).all(1)
    return _span(drawn.any(2))[:, :, None] & _span(drawn.any(1))[:, None, :]


def image_cells(pixels: Tensor, sides: tuple[int, int]) -> Tensor:
    """Marks a layer's cells that are mostly image. For a thin strip, those with the most of it."""
    shares = F.adaptive_avg_pool2d(pixels.float(), sides)
    return shares >= shares.amax((1, 2), keepdim=True).clamp_max(0.5) - 1e-6


def _span(marks: Tensor) -> Tensor:
    """Fills each row from its first mark to its last."""
    return (marks.cumsum(1) > 0) & (marks.flip(1).cumsum(1).flip(1) > 0)
