"""Confidence intervals over seeds and test images, and the Pareto front."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

import numpy as np
from scipy.special import ndtri, stdtrit

CONFIDENCE = 0.95
Z = float(ndtri((1 + CONFIDENCE) / 2))
LEAST_POINTS_SHOWN = 4


@dataclass(frozen=True)
class Sample:
    """One network's scores on one set of images: a percentage for each seed."""

    percentages: Sequence[float]
    images: int
    hits: Sequence[str] = ()  # for each seed, a `0` or `1` for each image, where that is known

    @property
    def has_hits(self) -> bool:
        lengths = [len(row) for row in self.hits if set(row) <= {"0", "1"}]
        return lengths == [self.images] * len(self.percentages)

    def hit_table(self) -> np.ndarray:
        """Seeds × images, in points: 100 where the answer was right, and else 0."""
        return 100.0 * np.array([np.frombuffer(row.encode(), "S1") == b"1" for row in self.hits])


def interval(values: Sequence[float]) -> tuple[float, float | None]:
    """The mean, and half the width of its 95 % Student interval. One value has none."""
    if len(values) < 2:
        return fmean(values), None
    return fmean(values), _half_width(variance(values) / len(values), len(values) - 1)


def difference(first: Sequence[float], second: Sequence[float]) -> tuple[float, float | None]:
    """The first mean less the second, and half the width of Welch's 95 % interval.

    It covers only what varies between the values. For scores on images, use `score_difference`.
    """
    gap = fmean(first) - fmean(second)
    if min(len(first), len(second)) < 2:
        return gap, None
    parts = [(variance(values) / len(values), len(values) - 1) for values in (first, second)]
    total = sum(part for part, _ in parts)
    if total == 0:
        return gap, 0.0
    return gap, _half_width(total, total**2 / sum(part**2 / freedom for part, freedom in parts))


def score_interval(sample: Sample) -> tuple[float, float | None]:
    """The mean score, and half the width of a 95 % interval over both seeds and images."""
    mean, over_seeds = interval(sample.percentages)
    if over_seeds is None:
        return mean, None
    return mean, math.hypot(over_seeds, Z * math.sqrt(_binomial_variance(sample, padding=2)))


def score_difference(first: Sample, second: Sample) -> tuple[float, float | None]:
    """The gap in mean score, and half the width of a 95 % interval over both seeds and images.

    The two margins add as squares. Without each image's hits, the networks are taken to err
    independently. They really tend to miss the same images, so that interval is on the wide side.
    """
    gap, over_seeds = difference(first.percentages, second.percentages)
    if over_seeds is None:
        return gap, None
    if first.has_hits and second.has_hits and first.images == second.images > 1:
        tables = first.hit_table(), second.hit_table()
        over_images = _paired_variance(*tables)
        counted_twice = sum(map(_residual_variance, tables))
    else:
        over_images = _binomial_variance(first) + _binomial_variance(second)
        counted_twice = 0
    return gap, math.sqrt(Z**2 * over_images + max(0, over_seeds**2 - Z**2 * counted_twice))


def outcome_of(gap: float, margin: float) -> str:
    if abs(gap) <= margin:
        return "within noise"
    return "better" if gap > 0 else "worse"


def gap_text(gap: float, margin: float) -> str:
    return (
        f"{gap:+.1f} points, with a 95 % interval from {gap - margin:+.1f} to {gap + margin:+.1f}"
    )


def fewest_images(percentages: Sequence[float]) -> int:
    """A lower bound on the images behind some accuracies, for records that do not hold the number.

    Accuracies move in steps of one image, so no gap between two of them is less than one.
    """
    steps = np.diff(np.unique(np.round([0, *percentages, 100], 4)))
    return round(100 / steps.min())


def _binomial_variance(sample: Sample, padding: int = 1) -> float:
    """Of a mean score over images. Added hits and misses keep 100 % from looking certain."""
    count = sample.images + 2 * padding
    score = (fmean(sample.percentages) * sample.images + 100 * padding) / count
    return score * (100 - score) / count


def _paired_variance(first: np.ndarray, second: np.ndarray) -> float:
    """Of the mean gap over images. One added win for each side keeps few images from deciding."""
    gaps = np.append(first.mean(0) - second.mean(0), [100, -100])
    return float(gaps.var(ddof=1) / len(gaps))


def _residual_variance(table: np.ndarray) -> float:
    """What a seed's luck on single images adds to the mean. Both margins include it."""
    seeds, images = table.shape
    residuals = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    return float((residuals**2).sum() / ((seeds - 1) * (images - 1)) / table.size)


def _half_width(variance_of_mean: float, freedom: float) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * math.sqrt(variance_of_mean)


def pareto_front(points: Sequence[tuple[float, float]]) -> list[int]:
    """The positions of the (cost, merit) points that no other beats, cheapest first."""
    front: list[int] = []
    for index in sorted(range(len(points)), key=lambda i: (points[i][0], -points[i][1])):
        best = points[front[-1]] if front else None
        if best is None or points[index][1] > best[1] or points[index] == best:
            front.append(index)
    return front


def score_range(percentages: Sequence[float]) -> tuple[float, float]:
    """The ends of an axis for them, so far apart that a gap within noise does not fill it."""
    low, high = min(percentages, default=0), max(percentages, default=100)
    span = max(LEAST_POINTS_SHOWN, 1.25 * (high - low))
    top = min((low + high + span) / 2, max(100, high) + span / 10)
    return top - span, top
