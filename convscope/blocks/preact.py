"""Residual blocks that normalise and activate before each convolution."""

from torch import Tensor, nn

from convscope.blocks.activation import make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help


class NormActConv(nn.Sequential):
    def __init__(
        self, in_channels: int, channels: int, kernel: int, stride: int = 1, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(in_channels)
        self.act = make_activation("relu")
        if dropout:
            self.dropout = nn.Dropout(dropout)
        self.conv = nn.Conv2d(in_channels, channels, kernel, stride, kernel // 2, bias=False)


class PreActResidual(nn.Module):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        stride: int = 1,
        bottleneck: bool = False,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.activate = nn.Sequential(nn.BatchNorm2d(in_channels), make_activation("relu"))
        self.projection = None
        if in_channels != channels or stride > 1:
            self.projection = nn.Conv2d(in_channels, channels, 1, stride, bias=False)
        if bottleneck:
            hidden = max(1, channels // 4)
            self.body = nn.Sequential(
                nn.Conv2d(in_channels, hidden, 1, bias=False),
                NormActConv(hidden, hidden, 3, stride),
                NormActConv(hidden, channels, 1, dropout=dropout),
            )
        else:
            self.body = nn.Sequential(
                nn.Conv2d(in_channels, channels, 3, stride, 1, bias=False),
                NormActConv(channels, channels, 3, dropout=dropout),
            )

    def forward(self, x: Tensor) -> Tensor:
        activated = self.activate(x)
        return self.body(activated) + (x if self.projection is None else self.projection(activated))


register(
    PreActResidual,
    "preact",
    "Pre-activation residual",
    Family.RESIDUAL,
    "Moves normalisation and ReLU in front of the convolutions, which leaves the shortcut clear.",
    paper='He et al., "Identity Mappings in Deep Residual Networks", 2016',
    url="https://arxiv.org/abs/1603.05027",
    options={"bottleneck": Help("Uses 1×1, 3×3 and 1×1 convolutions, four times narrower inside.")},
)
