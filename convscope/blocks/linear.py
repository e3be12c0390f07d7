"""The fully connected layer."""

import math

from torch import nn

from convscope.blocks.activation import ActivationName, make_activation
from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help


class FullyConnected(nn.Sequential):
    def __init__(
        self,
        in_shape: tuple[int, ...],
        channels: int = 128,
        activation: ActivationName = "relu",
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.flatten = nn.Flatten()
        if dropout:
            self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(math.prod(in_shape), channels)
        if activation != "none":
            self.act = make_activation(activation)


register(
    FullyConnected,
    "linear",
    "Linear",
    Family.BASIC,
    "Flattens its input and connects every value to every output.",
    options={
        "channels": Help("How many values the layer gives.", width=True),
        "dropout": Help("The share of inputs zeroed while training.", 0, 0.95),
    },
    flat=True,
)
