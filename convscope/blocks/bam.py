"""The bottleneck attention module."""

from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.se import squeezed_width


class BAM(nn.Module):
    def __init__(self, in_channels: int, reduction: int = 16, dilation: int = 4) -> None:
        super().__init__()
        hidden = squeezed_width(in_channels, reduction)
        self.channel = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            ConvNormAct(in_channels, hidden, 1, norm="none"),
            ConvNormAct(hidden, in_channels, 1, activation="none"),
        )
        self.spatial = nn.Sequential(
            ConvNormAct(in_channels, hidden, 1),
            ConvNormAct(hidden, hidden, 3, dilation=dilation),
            ConvNormAct(hidden, hidden, 3, dilation=dilation),
            ConvNormAct(hidden, 1, 1, activation="none"),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + x * (self.channel(x) + self.spatial(x)).sigmoid()


register(
    BAM,
    "bam",
    "BAM",
    Family.ATTENTION,
    "Scores channels and places side by side, and strengthens its input by the sum of the scores.",
    paper='Park et al., "BAM: Bottleneck Attention Module", 2018',
    url="https://arxiv.org/abs/1807.06514",
)
