"""Partial convolution."""

from timm.models.fasternet import Partial_conv3
from torch import nn

from convscope.blocks.adapters import SHRINK_HELP, make_shrink
from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help


class PConv(nn.Sequential):
    """Includes the 1×1 convolution that the paper puts after it, which also sets the width."""

    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, ratio: int = 4
    ) -> None:
        super().__init__()
        if in_channels < ratio:
            raise ValueError(f"one channel in {ratio} is none of only {in_channels}")
        self.shrink = make_shrink(stride)
        self.partial = Partial_conv3(in_channels, ratio, "split_cat")
        self.mix = ConvNormAct(in_channels, channels, 1)


register(
    PConv,
    "pconv",
    "PConv",
    Family.LIGHT,
    "Convolves a quarter of the channels and leaves the rest alone, then mixes all with a 1×1.",
    paper='Chen et al., "Run, Don\'t Walk", 2023',
    url="https://arxiv.org/abs/2303.03667",
    options={"stride": SHRINK_HELP, "ratio": Help("One channel in this many is convolved.", 2, 32)},
)
