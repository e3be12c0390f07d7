"""Squeeze and excitation."""

from torchvision.ops import SqueezeExcitation

from convscope.blocks.catalogue import Family, register


def squeezed_width(channels: int, reduction: int) -> int:
    """A gate's hidden width. With fewer than four units, ReLU too often silences them all."""
    return max(4, channels // reduction)


class SE(SqueezeExcitation):
    """Scales each channel by a gate that is computed from the means of all channels."""

    def __init__(self, in_channels: int, reduction: int = 16) -> None:
        super().__init__(in_channels, squeezed_width(in_channels, reduction))


register(
    SE,
    "se",
    "Squeeze and excitation",
    Family.ATTENTION,
    "Looks at the whole image to decide which channels matter, and turns the others down.",
    paper='Hu et al., "Squeeze-and-Excitation Networks", 2018',
    url="https://arxiv.org/abs/1709.01507",
)
