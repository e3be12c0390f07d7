"""What seeds can tell us."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from scipy.special import stdtrit

CONFIDENCE = 0.95
LEAST_POINTS_SHOWN = 4


def interval(values: Sequence[float]) -> tuple[float, float | None]:
    """The mean, and half the width of its 95 % Student interval. One value has none."""
    if len(values) < 2:
        return fmean(values), None
    return fmean(values), _half_width(variance(values) / len(values), len(values) - 1)


def difference(first: Sequence[float], second: Sequence[float]) -> tuple[float, float | None]:
    """The first mean less the second, and half the width of Welch's 95 % interval."""
    gap = fmean(first) - fmean(second)
    if min(len(first), len(second)) < 2:
        return gap, None
    parts = [(variance(values) / len(values), len(values) - 1) for values in (first, second)]
    total = sum(part for part, _ in parts)
    if total == 0:
        return gap, 0.0
    return gap, _half_width(total, total**2 / sum(part**2 / freedom for part, freedom in parts))


def pareto_front(points: Sequence[tuple[float, float]]) -> list[int]:
    """The positions of the (cost, merit) points that no other beats, cheapest first."""
    front: list[int] = []
    for index in sorted(range(len(points)), key=lambda i: (points[i][0], -points[i][1])):
        best = points[front[-1]] if front else None
        if best is None or points[index][1] > best[1] or points[index] == best:
            front.append(index)
    return front


def _half_width(variance_of_mean: float, freedom: float) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * math.sqrt(variance_of_mean)


def score_range(percentages: Sequence[float]) -> tuple[float, float]:
    """The ends of an axis for them, so far apart that a gap within noise does not fill it."""
    low, high = min(percentages, default=0), max(percentages, default=100)
    span = max(LEAST_POINTS_SHOWN, 1.25 * (high - low))
    top = min((low + high + span) / 2, max(100, high) + span / 10)
    return top - span, top
