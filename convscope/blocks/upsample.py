"""Enlarging maps: by a fixed rule, or by kernels predicted from their content."""

from typing import Literal

import torch
from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.options import Help

SCALE_HELP = Help("How many times longer each side becomes.", 2, 8)


class Upsample(nn.Upsample):
    def __init__(self, scale: int = 2, mode: Literal["nearest", "bilinear"] = "nearest") -> None:
        super().__init__(scale_factor=scale, mode=mode)


class CARAFE(nn.Module):
    """Each new pixel is a weighted mean of the pixels around its source."""

    def __init__(self, in_channels: int, scale: int = 2, kernel: int = 5, hidden: int = 64) -> None:
        super().__init__()
        require_odd(kernel)
        self.scale = scale
        self.compress = nn.Conv2d(in_channels, hidden, 1)
        self.encode = nn.Conv2d(hidden, kernel**2 * scale**2, 3, padding=1)
        self.windows = nn.Unfold(kernel, padding=kernel // 2)
        self.spread = nn.PixelShuffle(scale)

    def forward(self, x: Tensor) -> Tensor:
        weights = self.encode(self.compress(x)).flatten(2).unflatten(1, (-1, self.scale**2))
        windows = self.windows(x).unflatten(1, (x.shape[1], -1))
        pixels = torch.einsum("nckp,nksp->ncsp", windows, weights.softmax(dim=1))
        return self.spread(pixels.flatten(1, 2).unflatten(2, x.shape[2:]))


register(
    Upsample,
    "upsample",
    "Upsample",
    Family.BASIC,
    "Enlarges each map, by repeating its pixels or by blending neighbours.",
    options={"scale": SCALE_HELP, "mode": Help("How the new pixels are filled.")},
)
register(
    CARAFE,
    "carafe",
    "CARAFE",
    Family.LIGHT,
    "Enlarges the maps with a kernel that it predicts for each new pixel from what is there.",
    paper='Wang et al., "CARAFE: Content-Aware ReAssembly of FEatures", 2019',
    url="https://arxiv.org/abs/1905.02188",
    options={"scale": SCALE_HELP},
)
