"""Spends less on each step: small images first, and early layers stop once they have settled."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from torch import nn

from convscope.architecture import Architecture, fit
from convscope.model import Blueprint
from convscope.training.structure import takes_size

# Until each progress, images have this share of their side.
SCALES = ((0.5, 0.5), (0.8, 0.75))
SMALLEST_SIDE = 12
# Early layers hold most activations and few weights. One whose map has at least this share of
# the image's side stops learning at this progress, which saves its backward pass from then on.
ENDS = ((1.0, 0.5), (0.5, 0.8))
MOST_FROZEN = 0.2  # of all the weights


@dataclass(frozen=True)
class Progression:
    full: tuple[int, int]
    smaller: tuple[tuple[float, tuple[int, int]], ...] = ()
    ends: dict[nn.Parameter, float] = field(default_factory=dict)

    def sides(self, progress: float) -> tuple[int, int]:
        return next((sides for until, sides in self.smaller if progress < until), self.full)

    def freeze(self, progress: float) -> None:
        for parameter, end in self.ends.items():
            parameter.requires_grad_(progress < end)


def plan(network: nn.Module, blueprint: Blueprint) -> Progression:
    _, height, width = blueprint.shape
    smaller = []
    for until, scale in SCALES:
        sides = _multiple(height * scale), _multiple(width * scale)
        if SMALLEST_SIDE <= min(sides) < min(height, width) and takes_size(
            network, blueprint, sides
        ):
            smaller.append((until, sides))
    ends = {}
    if isinstance(blueprint.source, Architecture):
        for name, end in _early_layers(blueprint.source):
            ends |= dict.fromkeys(network.get_submodule(name).parameters(), end)
    return Progression((height, width), tuple(smaller), ends)


def _multiple(side: float) -> int:
    """Strides divide a multiple of four evenly, so the borders look as they do at full size."""
    return 4 * round(side / 4)


def _early_layers(architecture: Architecture) -> Iterator[tuple[str, float]]:
    fitted, params = fit(architecture), 0
    for position, step in enumerate(fitted.training):
        params += step.params
        if len(step.shape) != 3 or params > MOST_FROZEN * fitted.params:
            return
        # Only the stem settles in the first phase, however many layers share its size.
        for side, end in ENDS[position > 0 :]:
            if step.shape[1] >= side * architecture.input[1]:
                yield step.id, end
                break
