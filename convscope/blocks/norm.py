"""Normalisation, as an option of other blocks and as a block of its own."""

import math
from typing import Literal

from timm.layers import LayerNorm2d
from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help

NormName = Literal["batch", "layer", "group", "none"]


def make_norm(name: NormName, channels: int) -> nn.Module:
    if name == "batch":
        return nn.BatchNorm2d(channels)
    if name == "layer":
        return LayerNorm2d(channels)
    if name == "group":
        # A group of one channel would erase that map's mean, and all of a 1×1 map.
        groups = math.gcd(channels // 4, 32) if channels % 4 == 0 else 1
        return nn.GroupNorm(groups, channels)
    return nn.Identity()


class Norm(nn.Sequential):
    def __init__(self, in_channels: int, norm: NormName = "batch") -> None:
        super().__init__(make_norm(norm, in_channels))


register(
    Norm,
    "norm",
    "Normalisation",
    Family.BASIC,
    "Centres and scales values: over the batch, over a pixel's channels, or in up to 32 groups.",
    paper='Ioffe and Szegedy, "Batch Normalization", 2015',
    url="https://arxiv.org/abs/1502.03167",
    options={"norm": Help("Which values are normalised together.")},
)
