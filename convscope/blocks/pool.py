"""Max and average pooling."""

from typing import Literal

from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help


class Pool(nn.Sequential):
    def __init__(
        self,
        mode: Literal["max", "average"] = "max",
        kernel: int = 2,
        stride: int = 2,
        padding: int = 0,
        ceil: bool = False,
    ) -> None:
        if padding > kernel // 2:
            raise ValueError(f"padding must be at most half the kernel of {kernel}, not {padding}")
        pool = nn.MaxPool2d if mode == "max" else nn.AvgPool2d
        super().__init__(pool(kernel, stride, padding, ceil_mode=ceil))


register(
    Pool,
    "pool",
    "Pooling",
    Family.POOLING,
    "Shrinks each map by keeping the largest or the mean value of every window.",
    options={
        "mode": Help("What is kept of each window."),
        "padding": Help("Pixels added around the map.", 0, 31),
        "ceil": Help("Keeps a last window that hangs over the edge."),
    },
)
