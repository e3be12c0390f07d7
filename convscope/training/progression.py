"""Spends less on the early steps, which learn as much from smaller images."""

from dataclasses import dataclass

from torch import nn

from convscope.analysis.calls import takes_size
from convscope.model import Blueprint

# Until each progress, images have this share of their side.
SCALES = ((0.4, 0.5), (0.7, 0.75))
SMALLEST_SIDE = 16  # smaller images lose more accuracy than the time is worth


@dataclass(frozen=True)
class Progression:
    full: tuple[int, int]
    smaller: tuple[tuple[float, tuple[int, int]], ...] = ()

    def sides(self, progress: float) -> tuple[int, int]:
        return next((sides for until, sides in self.smaller if progress < until), self.full)


def plan(network: nn.Module, blueprint: Blueprint) -> Progression:
    _, height, width = blueprint.shape
    scales = ((until, by) for until, by in SCALES if min(height, width) * by >= SMALLEST_SIDE)
    phases = ((until, (_rounded(height * by), _rounded(width * by))) for until, by in scales)
    possible = (phase for phase in phases if takes_size(network, blueprint, phase[1]))
    return Progression((height, width), tuple(possible))


def _rounded(side: float) -> int:
    """Strides divide a multiple of four evenly, so the borders look as they do at full size."""
    return 4 * round(side / 4)
