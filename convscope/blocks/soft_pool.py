"""Pooling that lies between the mean and the maximum."""

import torch
from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help

# Keeps roots and quotients finite, and their gradients too, where a window holds only zeros.
POOL_FLOOR = 1e-12


class LpPool(nn.Module):
    """The window is weighted evenly, where the paper weights it by a Gaussian."""

    def __init__(self, power: float = 2.0, kernel: int = 2, stride: int = 2) -> None:
        super().__init__()
        self.power = power
        self.mean = nn.AvgPool2d(kernel, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.mean(x.abs() ** self.power).clamp(min=POOL_FLOOR) ** (1 / self.power)


class MixedPool(nn.Module):
    """Infers with the mean of both poolings, where the paper keeps the one drawn more often."""

    def __init__(self, kernel: int = 2, stride: int = 2) -> None:
        super().__init__()
        self.largest = nn.MaxPool2d(kernel, stride)
        self.mean = nn.AvgPool2d(kernel, stride)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return (self.largest(x) + self.mean(x)) / 2
        takes_largest = torch.rand(x.shape[1], 1, 1, device=x.device) < 0.5
        return torch.where(takes_largest, self.largest(x), self.mean(x))


class StochasticPool(nn.Module):
    """Negative values count as zero, since the method expects a ReLU before it."""

    def __init__(self, kernel: int = 2, stride: int = 2) -> None:
        super().__init__()
        self.winner = nn.MaxPool2d(kernel, stride, return_indices=True)
        self.mean = nn.AvgPool2d(kernel, stride)

    def forward(self, x: Tensor) -> Tensor:
        x = x.relu()
        if not self.training:
            return self.mean(x * x) / self.mean(x).clamp(min=POOL_FLOOR)
        # Divided by exponential noise, each value wins its window in proportion to its size.
        noise = torch.empty_like(x, dtype=torch.float32).exponential_().clamp(min=POOL_FLOOR)
        _, places = self.winner(x.detach() / noise)
        return x.flatten(2).gather(2, places.flatten(2)).reshape(places.shape)


register(
    LpPool,
    "lp-pool",
    "Lp pooling",
    Family.POOLING,
    "Takes a power mean of each window's magnitudes, which nears the maximum as the power grows.",
    paper='Sermanet et al., "Convolutional Neural Networks Applied to House Numbers Digit '
    'Classification", 2012',
    url="https://arxiv.org/abs/1204.3968",
    options={"power": Help("The exponent p.", 1, 8)},
)
register(
    MixedPool,
    "mixed-pool",
    "Mixed pooling",
    Family.POOLING,
    "Tosses a coin between max and average pooling for each map while training.",
    paper='Yu et al., "Mixed Pooling for Convolutional Neural Networks", 2014',
    url="https://doi.org/10.1007/978-3-319-11740-9_34",
)
register(
    StochasticPool,
    "stochastic-pool",
    "Stochastic pooling",
    Family.POOLING,
    "Draws one value from each window, large ones more often, and predicts with the expected draw.",
    paper='Zeiler and Fergus, "Stochastic Pooling for Regularization of Deep Convolutional '
    'Neural Networks", 2013',
    url="https://arxiv.org/abs/1301.3557",
)
