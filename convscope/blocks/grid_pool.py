"""Pooling to a fixed grid, whatever the size of the input."""

import torch
from torch import Tensor, nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help


class GlobalPool(nn.AdaptiveAvgPool2d):
    def __init__(self, size: int = 1) -> None:
        super().__init__(size)


def bin_maxima(x: Tensor, bins: int, dim: int) -> Tensor:
    """Adaptive max pooling along one axis, in operators that ONNX has."""
    length = x.shape[dim]
    bounds = [(i * length // bins, -(-(i + 1) * length // bins)) for i in range(bins)]
    return torch.stack([x.narrow(dim, start, end - start).amax(dim) for start, end in bounds], dim)


class PyramidPool(nn.Module):
    def __init__(self, levels: int = 3) -> None:
        super().__init__()
        self.sides = [2**level for level in range(levels)]

    def forward(self, x: Tensor) -> Tensor:
        grids = [bin_maxima(bin_maxima(x, side, 2), side, 3) for side in self.sides]
        return torch.cat([grid.flatten(1) for grid in grids], dim=1)


register(
    GlobalPool,
    "global-pool",
    "Global average pooling",
    Family.POOLING,
    "Averages each map down to one value, or to a small grid, whatever its size.",
    paper='Lin et al., "Network in Network", 2014',
    url="https://arxiv.org/abs/1312.4400",
    options={"size": Help("The side of the grid that is left.", high=32)},
)
register(
    PyramidPool,
    "pyramid-pool",
    "Spatial pyramid pooling",
    Family.POOLING,
    "Keeps the maxima of ever finer grids, which gives a vector of one length for any size of map.",
    paper='He et al., "Spatial Pyramid Pooling in Deep Convolutional Networks", 2014',
    url="https://arxiv.org/abs/1406.4729",
    options={"levels": Help("How many grids there are: 1×1, 2×2, 4×4 and so on.", high=5)},
)
