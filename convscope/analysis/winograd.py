"""The multiplications that Winograd convolution would need. This is arithmetic: nothing is run.

F(m×m, 3×3) makes a tile of m×m outputs with (m + 2)² multiplications for each pair of channels.
Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016. As in POSS-CNN's
accelerator, other kernels are cut into pieces of 3×3.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

from torch import nn

from convscope.analysis.calls import Call, module_calls
from convscope.analysis.summary import summarise
from convscope.display import Displayed
from convscope.errors import InputError
from convscope.model import Blueprint

TILES = (2, 4)
TAPS = 3
CAVEAT = (
    "A calculation, not a measurement. It leaves out the transforms of each tile, and a "
    "convolution that Winograd would not help is counted as direct."
)


@dataclass(frozen=True)
class Multiplications:
    id: str
    block: str
    direct: int
    winograd: int

    @property
    def ratio(self) -> float:
        return self.direct / self.winograd if self.winograd else 1


@dataclass(frozen=True)
class Winograd(Displayed):
    tile: int
    total: Multiplications
    layers: tuple[Multiplications, ...]

    @property
    def name(self) -> str:
        return f"Winograd F({self.tile}×{self.tile}, 3×3)"


@lru_cache(maxsize=32)
def winograd(blueprint: Blueprint, tile: int = TILES[0]) -> Winograd:
    if tile not in TILES:
        raise InputError(f"A tile's side is 2 or 4, not {tile}.")
    summary = summarise(blueprint)
    calls = module_calls(blueprint)
    saved = {
        f"{name}.": sum(_saved(module, call, tile) for call in calls.get(name, ()))
        for name, module in blueprint.skeleton().named_modules()
        if isinstance(module, nn.Conv2d)
    }

    def counted(name: str, block: str, macs: int, prefix: str) -> Multiplications:
        fewer = sum(count for inner, count in saved.items() if inner.startswith(prefix))
        return Multiplications(name, block, macs, macs - fewer)

    layers = (
        counted(layer.id, layer.block, layer.macs, f"{layer.id}.") for layer in summary.layers
    )
    return Winograd(tile, counted("total", "", summary.macs, ""), tuple(layers))


def _saved(conv: nn.Conv2d, call: Call, tile: int) -> int:
    if max(conv.dilation) > 1:
        return 0
    sides = call.shape[-2:]
    direct = math.prod(sides) * math.prod(conv.kernel_size)
    axes = zip(sides, conv.kernel_size, conv.stride, strict=True)
    fast = math.prod(_along(side, kernel, stride, tile) for side, kernel, stride in axes)
    return call.macs * max(0, direct - fast) // direct


def _along(side: int, kernel: int, stride: int, tile: int) -> int:
    """Multiplications along one axis. A stride deals the taps out to as many unstrided kernels."""
    if kernel == 1:
        return side
    pieces = sum(math.ceil(len(range(first, kernel, stride)) / TAPS) for first in range(stride))
    return pieces * math.ceil(side / tile) * (tile + TAPS - 1)
