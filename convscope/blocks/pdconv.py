"""Partial deep convolution."""

from functools import partial

import torch
from torch import Tensor, nn

from convscope.blocks.activation import ActivationName
from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.norm import NormName


class PDConv(nn.Module):
    """Keeps half the output maps, and derives the other half from them through a bottleneck."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 1,
        stride: int = 1,
        norm: NormName = "batch",
        activation: ActivationName = "relu",
    ) -> None:
        super().__init__()
        if channels < 4 or channels % 2:
            raise ValueError(f"channels must be even and at least 4, not {channels}")
        half = channels // 2
        conv = partial(ConvNormAct, norm=norm, activation=activation)
        self.keep = conv(in_channels, half, kernel, stride)
        self.derive = nn.Sequential(
            conv(half, half, 3, groups=half),
            conv(half, half // 2, 1),
            conv(half // 2, half, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        kept = self.keep(x)
        return torch.cat([kept, self.derive(kept)], dim=1)


register(
    PDConv,
    "pdconv",
    "PDConv",
    Family.LIGHT,
    "Computes half the maps in full and derives the rest cheaply, since many would be near-copies.",
    paper='Wang et al., "PDNet by Partial Deep Convolution", 2025',
    url="https://doi.org/10.3390/electronics14030591",
)
