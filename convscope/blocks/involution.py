"""Involution."""

import torch
from torch import Tensor, nn

from convscope.blocks.activation import make_activation
from convscope.blocks.adapters import make_adapter
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple, require_odd
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.se import squeezed_width


class Involution(nn.Module):
    """Involution keeps the width, so a 1×1 convolution in front makes any change to it."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 7,
        stride: int = 1,
        group_size: int = 16,
        reduction: int = 4,
    ) -> None:
        super().__init__()
        require_odd(kernel)
        require_multiple(channels, group_size, f"groups of {group_size}")
        self.groups = channels // group_size
        self.group_size = group_size
        hidden = squeezed_width(channels, reduction)
        self.adapt = make_adapter(in_channels, channels)
        self.predict = nn.Sequential(
            nn.AvgPool2d(stride, ceil_mode=True) if stride > 1 else nn.Identity(),
            ConvNormAct(channels, hidden, 1),
            nn.Conv2d(hidden, self.groups * kernel**2, 1),
        )
        self.windows = nn.Unfold(kernel, padding=kernel // 2, stride=stride)
        self.finish = nn.Sequential(nn.BatchNorm2d(channels), make_activation("relu"))

    def forward(self, x: Tensor) -> Tensor:
        x = self.adapt(x)
        predicted = self.predict(x)
        kernels = predicted.flatten(2).unflatten(1, (self.groups, -1))
        windows = self.windows(x).unflatten(1, (self.groups, self.group_size, -1))
        maps = torch.einsum("ngckp,ngkp->ngcp", windows, kernels)
        return self.finish(maps.flatten(1, 2).unflatten(2, predicted.shape[2:]))


register(
    Involution,
    "involution",
    "Involution",
    Family.LIGHT,
    "The reverse of a convolution: each pixel predicts its own kernel, and channels share it.",
    paper='Li et al., "Involution", 2021',
    url="https://arxiv.org/abs/2103.06255",
)
