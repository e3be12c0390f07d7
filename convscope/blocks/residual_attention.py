"""The attention module of the residual attention network."""

from torch import Tensor, nn
from torch.nn import functional

from convscope.blocks.adapters import make_shrink
from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help
from convscope.blocks.preact import NormActConv, PreActResidual


def attention_unit(in_channels: int, channels: int, stride: int = 1) -> nn.Module:
    return PreActResidual(in_channels, channels, stride, bottleneck=True)


class Hourglass(nn.Module):
    """Halves the map `levels` times and enlarges it again, with a skip link at each size."""

    def __init__(self, channels: int, levels: int) -> None:
        super().__init__()
        self.down = nn.Sequential(make_shrink(2), attention_unit(channels, channels))
        self.inner = None
        if levels > 1:
            self.inner = Hourglass(channels, levels - 1)
            self.skip = attention_unit(channels, channels)
        self.up = attention_unit(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        small = self.down(x)
        if self.inner is not None:
            small = self.inner(small) + self.skip(small)
        return functional.interpolate(self.up(small), x.shape[2:], mode="bilinear")


class ResidualAttention(nn.Module):
    """Has the paper's p = 1, t = 2 and r = 1. The first unit makes any change of shape."""

    def __init__(
        self, in_channels: int, channels: int = 32, stride: int = 1, levels: int = 2
    ) -> None:
        super().__init__()
        self.first = attention_unit(in_channels, channels, stride)
        self.trunk = nn.Sequential(*(attention_unit(channels, channels) for _ in range(2)))
        self.mask = nn.Sequential(
            Hourglass(channels, levels),
            NormActConv(channels, channels, 1),
            NormActConv(channels, channels, 1),
            nn.Sigmoid(),
        )
        self.last = attention_unit(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x)
        return self.last((1 + self.mask(x)) * self.trunk(x))


register(
    ResidualAttention,
    "residual-attention",
    "Residual attention",
    Family.ATTENTION,
    "A side branch zooms out and back in to make a mask, which strengthens parts of the trunk.",
    paper='Wang et al., "Residual Attention Network for Image Classification", 2017',
    url="https://arxiv.org/abs/1704.06904",
    options={"levels": Help("How many times the mask branch halves the map.", high=5)},
)
