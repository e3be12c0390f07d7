"""Deformable convolution."""

from torch import Tensor, nn
from torchvision.ops import DeformConv2d

from convscope.blocks.activation import make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_odd
from convscope.blocks.options import Help


class Deformable(nn.Module):
    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        kernel: int = 3,
        stride: int = 1,
        modulated: bool = True,
    ) -> None:
        super().__init__()
        require_odd(kernel)
        window = (kernel, stride, kernel // 2)
        self.offsets = nn.Conv2d(in_channels, 2 * kernel**2, *window)
        self.mask = nn.Conv2d(in_channels, kernel**2, *window) if modulated else None
        # Training starts from the regular grid, with every tap weighted alike.
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        self.conv = DeformConv2d(in_channels, channels, *window, bias=False)
        self.finish = nn.Sequential(nn.BatchNorm2d(channels), make_activation("relu"))

    def forward(self, x: Tensor) -> Tensor:
        # Autocast does not reach torchvision's operator on a CPU, so we cast for it.
        dtype = self.conv.weight.dtype
        mask = None if self.mask is None else self.mask(x).sigmoid().to(dtype)
        return self.finish(self.conv(x.to(dtype), self.offsets(x).to(dtype), mask))


register(
    Deformable,
    "deformable",
    "Deformable convolution",
    Family.LIGHT,
    "Learns to move each tap of its kernel, so that the window follows the shape of an object.",
    paper='Dai et al., "Deformable Convolutional Networks", 2017',
    url="https://arxiv.org/abs/1703.06211",
    options={"modulated": Help("Also learns how much each tap counts, as version 2 does.")},
)
