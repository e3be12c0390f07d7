"""Global second-order pooling."""

from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.conv import ConvNormAct


class GSoP(nn.Module):
    """The paper's channel-wise form. Its ResNet-50 uses a `hidden` of 128."""

    def __init__(self, in_channels: int, hidden: int = 16) -> None:
        super().__init__()
        self.reduce = ConvNormAct(in_channels, hidden, 1)
        self.gate = nn.Sequential(
            nn.BatchNorm2d(hidden),
            nn.Conv2d(hidden, 4 * hidden, (hidden, 1), groups=hidden),  # one row at a time
            nn.LeakyReLU(0.1),
            nn.Conv2d(4 * hidden, in_channels, 1),
            nn.Sigmoid(),
        )

    def forward(self, x: Tensor) -> Tensor:
        maps = self.reduce(x).flatten(2)
        centred = maps - maps.mean(dim=2, keepdim=True)
        covariance = centred @ centred.transpose(1, 2) / maps.shape[2]
        return x * self.gate(covariance.unsqueeze(3))


register(
    GSoP,
    "gsop",
    "Second-order pooling (GSoP)",
    Family.ATTENTION,
    "Gates the channels by how they vary together across the image, not just by their means.",
    paper='Gao et al., "Global Second-order Pooling Convolutional Networks", 2019',
    url="https://arxiv.org/abs/1811.12006",
)
