"""PDNet's bottleneck and stage, made of PDConvs."""

from torch import Tensor, nn

from convscope.blocks.activation import ActivationName
from convscope.blocks.c2f import CHAIN_HELP, TwoSteps, chain_parts
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.conv import ConvNormAct
from convscope.blocks.pdconv import PDConv


class PDBottleneck(TwoSteps):
    def __init__(
        self,
        in_channels: int,
        expansion: float = 2.0,
        shortcut: bool = True,
        activation: ActivationName = "silu",
    ) -> None:
        hidden = 2 * round(in_channels * expansion / 2)
        super().__init__(
            PDConv(in_channels, hidden, 3, activation=activation),
            PDConv(hidden, in_channels, 3, activation=activation),
            shortcut,
        )


class PDC2f(nn.Module):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        depth: int = 1,
        expansion: float = 2.0,
        shortcut: bool = True,
        activation: ActivationName = "silu",
    ) -> None:
        super().__init__()
        require_multiple(channels, 4, "two halves, each halved again by PDConv,")
        half = channels // 2
        self.spread = ConvNormAct(in_channels, channels, 1, activation=activation)
        self.chain = nn.ModuleList(
            PDBottleneck(half, expansion, shortcut, activation) for _ in range(depth)
        )
        self.merge = ConvNormAct(half, channels, 1, activation=activation)

    def forward(self, x: Tensor) -> Tensor:
        first, *rest = chain_parts(self.spread(x), self.chain)
        return self.merge(sum(rest, first))


register(
    PDBottleneck,
    "pd-bottleneck",
    "PDBottleneck",
    Family.LIGHT,
    "Widens the maps with one PDConv and narrows them again with another.",
    paper='Wang et al., "PDNet by Partial Deep Convolution", 2025',
    url="https://doi.org/10.3390/electronics14030591",
    options=CHAIN_HELP,
)
register(
    PDC2f,
    "pdc2f",
    "PDC2f",
    Family.LIGHT,
    "C2f with PDBottlenecks in its chain. It sums the parts that C2f stacks, which is cheaper.",
    paper='Wang et al., "PDNet by Partial Deep Convolution", 2025',
    url="https://doi.org/10.3390/electronics14030591",
    options=CHAIN_HELP,
)
