"""Makes a network wider, deeper or sharper."""

import math
from typing import Any

from convscope.architecture.definitions import settings, with_options
from convscope.architecture.fitting import Step, fit
from convscope.architecture.layers import MAX_REPEAT
from convscope.architecture.schema import Architecture
from convscope.errors import InputError
from convscope.units import count_text

# Tan and Le, "EfficientNet", 2019: together these about double the MACs.
COMPOUND_DEPTH = 1.2
COMPOUND_WIDTH = 1.1
COMPOUND_RESOLUTION = 1.15
NARROWEST = 1 / 32
WIDEST = 32


def scale(
    net: Architecture, width: float = 1, depth: float = 1, resolution: float = 1
) -> Architecture:
    """Multiplies channels, repeats and the input's sides.

    Widths are rounded to the finest multiple at which the network still fits together.
    """
    steps = fit(net).require().steps
    channels, *sides = net.input
    shape = (channels, *(max(1, round(side * resolution)) for side in sides))
    repeats = _repeats(steps, depth)
    for multiple in (2, 4, 8, 16, 32, 64):
        layers = [
            with_options(step.entry, step.layer, _widths(step, width, multiple)).as_data()
            | {"repeat": repeats[step.id]}
            for step in steps
        ]
        scaled = net.replace(input=shape, layers=layers)
        if not fit(scaled).problems:
            break
    return scaled


def compound(net: Architecture, exponent: float) -> Architecture:
    factors = (COMPOUND_WIDTH, COMPOUND_DEPTH, COMPOUND_RESOLUTION)
    return scale(net, *(factor**exponent for factor in factors))


def to_budget(net: Architecture, macs: int, *, nearest: bool = False) -> Architecture:
    """The widest version that needs no more than `macs`, or the `nearest` on either side."""
    fit(net).require()
    low, high = NARROWEST, float(WIDEST)
    tried = []
    for _ in range(12):
        width = math.sqrt(low * high)
        try:
            fitted = fit(scale(net, width)).require()
            tried.append(fitted)
            too_wide = fitted.macs > macs
        except InputError:  # past a limit, on one side or the other
            too_wide = width > 1
        low, high = (low, width) if too_wide else (width, high)
    allowed = [fitted for fitted in tried if nearest or fitted.macs <= macs]
    if not allowed:
        raise InputError(f"No width brings `{net.name}` down to {count_text(macs)} MACs.")
    return min(allowed, key=lambda fitted: abs(fitted.macs - macs)).architecture


def _widths(step: Step, factor: float, multiple: int) -> dict[str, Any]:
    def rounded(width: int) -> int:
        return max(multiple, round(width * factor / multiple) * multiple)

    if factor == 1:
        return {}
    values = settings(step.entry, step.layer)
    changes = {
        key: tuple(map(rounded, value)) if isinstance(value, tuple) else rounded(value)
        for key, value in values.items()
        if step.entry.options[key].help.width and value
    }
    if values.get("groups", 1) > 1 and values["groups"] == values.get("channels"):
        changes["groups"] = changes["channels"]  # depthwise stays depthwise
    return changes


def _repeats(steps: tuple[Step, ...], factor: float) -> dict[str, int]:
    """Scales the repeats. Rounding carries over, so that single layers also grow, a few of them."""
    repeats = {}
    remainder = 0.0
    for step in steps:
        repeat = step.layer.repeat
        on_maps = len(step.shape) == 3 and step.shape[1] <= step.in_shapes[0][1]
        if step.number > 1 and step.params and on_maps and not step.entry.joins:
            remainder += repeat * factor
            repeat = min(max(1, round(remainder)), MAX_REPEAT) if len(step.out_shapes) == 1 else 1
            remainder -= repeat
        repeats[step.id] = repeat
    return repeats
