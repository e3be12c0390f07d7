"""The ShuffleNet v2 unit."""

import torch
from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct


class Shuffle(nn.Module):
    """Works on half the channels, passes the rest through, and interleaves the halves."""

    def __init__(self, in_channels: int, channels: int = 32, stride: int = 1) -> None:
        super().__init__()
        if channels % 2:
            raise ValueError(f"two halves need an even number of channels, not {channels}")
        half = channels // 2
        self.splits = stride == 1 and in_channels == channels
        self.left: nn.Module = nn.Identity()
        if not self.splits:
            self.left = nn.Sequential(
                ConvNormAct(in_channels, in_channels, 3, stride, in_channels, activation="none"),
                ConvNormAct(in_channels, half, 1),
            )
        self.right = nn.Sequential(
            ConvNormAct(half if self.splits else in_channels, half, 1),
            ConvNormAct(half, half, 3, stride, groups=half, activation="none"),
            ConvNormAct(half, half, 1),
        )
        self.shuffle = nn.ChannelShuffle(2)

    def forward(self, x: Tensor) -> Tensor:
        left, right = x.chunk(2, dim=1) if self.splits else (x, x)
        return self.shuffle(torch.cat([self.left(left), self.right(right)], dim=1))


register(
    Shuffle,
    "shuffle",
    "ShuffleNet v2",
    Family.LIGHT,
    "Convolves only half the channels, then shuffles so that the next block gets a mix.",
    paper='Ma et al., "ShuffleNet V2", 2018',
    url="https://arxiv.org/abs/1807.11164",
)
