"""Fast spatial pyramid pooling."""

import torch
from torch import Tensor, nn

from convscope.blocks.activation import ActivationName
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.conv import ConvNormAct


class SPPF(nn.Module):
    """Pooling three times in a row sees as far as three ever larger windows would, for less."""

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 5,
        activation: ActivationName = "silu",
    ) -> None:
        super().__init__()
        require_odd(kernel)
        half = max(1, in_channels // 2)
        self.reduce = ConvNormAct(in_channels, half, 1, activation=activation)
        self.pool = nn.MaxPool2d(kernel, 1, kernel // 2)
        self.merge = ConvNormAct(4 * half, channels, 1, activation=activation)

    def forward(self, x: Tensor) -> Tensor:
        levels = [self.reduce(x)]
        for _ in range(3):
            levels.append(self.pool(levels[-1]))
        return self.merge(torch.cat(levels, dim=1))


register(
    SPPF,
    "sppf",
    "SPPF",
    Family.POOLING,
    "Stacks the maps with three ever wider max-poolings of them, so each place knows its context.",
    paper='Jocher et al., "YOLOv5", 2021',
)
