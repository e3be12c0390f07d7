"""The Inception block of GoogLeNet."""

import torch
from torch import Tensor, nn

from convscope.blocks.adapters import SHRINK_HELP, make_shrink
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help

INCEPTION_OUTPUTS = (0, 2, 4, 5)  # which of the six widths end a branch


class Branches(nn.ModuleList):
    """Runs every member on the same input, and concatenates the results."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self], dim=1)


def inception_widths(channels: int) -> tuple[int, int, int, int, int, int]:
    """In the proportions of GoogLeNet's first block."""
    if channels < 8:
        raise ValueError(f"four branches need at least 8 channels, not {channels}")
    half = channels // 2
    eighth = channels // 8
    return channels - half - 2 * eighth, 3 * eighth, half, max(1, eighth // 2), eighth, eighth


class Inception(nn.Module):
    """Four views of the input side by side: 1×1, 3×3, 5×5 and pooled."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        kernel: int = 5,
        widths: tuple[int, int, int, int, int, int] | None = None,
    ) -> None:
        super().__init__()
        require_odd(kernel)
        point, narrow_3, wide_3, narrow_5, wide_5, pooled = widths or inception_widths(channels)
        self.shrink = make_shrink(stride)
        branches = [
            ConvNormAct(in_channels, point, 1),
            nn.Sequential(ConvNormAct(in_channels, narrow_3, 1), ConvNormAct(narrow_3, wide_3, 3)),
            nn.Sequential(
                ConvNormAct(in_channels, narrow_5, 1), ConvNormAct(narrow_5, wide_5, kernel)
            ),
            nn.Sequential(nn.MaxPool2d(3, 1, 1), ConvNormAct(in_channels, pooled, 1)),
        ]
        self.branches = Branches(branches)

    def forward(self, x: Tensor) -> Tensor:
        return self.branches(self.shrink(x))


register(
    Inception,
    "inception",
    "Inception",
    Family.BRANCHED,
    "Tries several kernel sizes at once, with 1×1 bottlenecks that keep the large ones cheap.",
    paper='Szegedy et al., "Going Deeper with Convolutions", 2015',
    url="https://arxiv.org/abs/1409.4842",
    options={
        "stride": SHRINK_HELP,
        "kernel": Help("The kernel of the widest branch.", high=63),
        "widths": Help(
            "Six widths in place of `channels`: 1×1, before 3×3, 3×3, before 5×5, 5×5, pooled.",
            width=True,
            output_widths=INCEPTION_OUTPUTS,
        ),
    },
)
