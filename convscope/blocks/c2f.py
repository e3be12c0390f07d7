"""YOLOv8's stage of two convolutions around a chain of bottlenecks."""

import torch
from torch import Tensor, nn

from convscope.blocks.activation import ActivationName
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.options import Help

CHAIN_HELP = {
    "depth": Help("How many bottlenecks follow one another.", high=32),
    "shortcut": Help("Adds each bottleneck's input to its output, as a backbone does."),
}


class TwoSteps(nn.Module):
    def __init__(self, first: nn.Module, second: nn.Module, shortcut: bool) -> None:
        super().__init__()
        self.first = first
        self.second = second
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.first(x))
        return x + y if self.shortcut else y


def chain_parts(x: Tensor, chain: nn.ModuleList) -> list[Tensor]:
    """Both halves of the channels, and what each link of the chain makes of the second."""
    parts = list(x.chunk(2, dim=1))
    for link in chain:
        parts.append(link(parts[-1]))
    return parts


class C2f(nn.Module):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        depth: int = 1,
        shortcut: bool = True,
        activation: ActivationName = "silu",
    ) -> None:
        super().__init__()
        require_multiple(channels, 2, "two halves")
        half = channels // 2

        def conv() -> nn.Module:
            return ConvNormAct(half, half, 3, activation=activation)

        self.spread = ConvNormAct(in_channels, channels, 1, activation=activation)
        self.chain = nn.ModuleList(TwoSteps(conv(), conv(), shortcut) for _ in range(depth))
        self.merge = ConvNormAct((2 + depth) * half, channels, 1, activation=activation)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat(chain_parts(self.spread(x), self.chain), dim=1))


register(
    C2f,
    "c2f",
    "C2f",
    Family.RESIDUAL,
    "Sends half the channels down a chain of bottlenecks, and stacks the result of every link.",
    paper='Jocher et al., "YOLOv8", 2023',
    options=CHAIN_HELP,
)
