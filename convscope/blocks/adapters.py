"""What gives `stride` and `channels` to a block whose paper keeps the shape of its input."""

from torch import nn

from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help

SHRINK_HELP = Help("The step of a max-pool in front of the block.", high=32)


def make_shrink(stride: int) -> nn.Module:
    """Gives the size that a padded 3×3 convolution of this stride gives."""
    return nn.MaxPool2d(3, stride, 1) if stride > 1 else nn.Identity()


def make_adapter(in_channels: int, channels: int, stride: int = 1) -> nn.Module:
    """A max-pool and a 1×1 convolution, each only if the shape calls for it."""
    if in_channels == channels:
        return make_shrink(stride)
    return nn.Sequential(make_shrink(stride), ConvNormAct(in_channels, channels, 1))
