"""Blocks that zero part of their input while training, and pass all of it when predicting."""

from timm.layers import DropBlock2d
from torch import nn
from torchvision.ops import StochasticDepth

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help

RATE_HELP = Help("The share that is zeroed while training.", 0, 0.95)


class Dropout(nn.Dropout):
    def __init__(self, rate: float = 0.5) -> None:
        super().__init__(rate)


class DropBlock(DropBlock2d):
    def __init__(self, rate: float = 0.1, size: int = 5) -> None:
        super().__init__(rate, size, couple_channels=False)


class DropBranch(StochasticDepth):
    """Draws for each image, as is now usual, where the paper draws for the whole batch."""

    def __init__(self, rate: float = 0.2) -> None:
        super().__init__(rate, "row")


register(
    Dropout,
    "dropout",
    "Dropout",
    Family.POOLING,
    "Zeroes values at random while training, so that no unit can lean on another.",
    paper='Srivastava et al., "Dropout", 2014',
    options={"rate": RATE_HELP},
    flat=True,
)
register(
    DropBlock,
    "dropblock",
    "DropBlock",
    Family.POOLING,
    "Zeroes whole squares of a map while training, since neighbours would give a lone pixel away.",
    paper='Ghiasi et al., "DropBlock", 2018',
    url="https://arxiv.org/abs/1810.12890",
    options={"rate": RATE_HELP, "size": Help("The side of a square, in pixels.", high=63)},
)
register(
    DropBranch,
    "stochastic-depth",
    "Stochastic depth",
    Family.POOLING,
    "Switches a whole branch off at random while training. Put it last on a branch, before an add.",
    paper='Huang et al., "Deep Networks with Stochastic Depth", 2016',
    url="https://arxiv.org/abs/1603.09382",
    options={"rate": RATE_HELP},
    flat=True,
)
