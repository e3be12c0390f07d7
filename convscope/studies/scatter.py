"""The axes and names of a chart of scores against a cost, for whichever library draws it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from convscope.studies.labels import Label, Point, Size, place_labels
from convscope.studies.statistics import score_range

COST_PADDING = 0.15  # of the span of the costs, at each end
LEAST_COST_PADDING = 0.05  # in powers of ten


@dataclass(frozen=True)
class Mark:
    name: str
    cost: float
    score: float
    margin: float = 0

    @property
    def log_cost(self) -> float:
        return math.log10(self.cost or 1)


@dataclass(frozen=True)
class Scatter:
    """The cost axis is logarithmic. Where room is short, the first marks get their names."""

    marks: Sequence[Mark]
    links: Sequence[tuple[Mark, Mark]] = ()  # the pairs that a straight line joins

    @cached_property
    def log_costs(self) -> tuple[float, float]:
        """The ends of the cost axis, as powers of ten."""
        costs = [mark.log_cost for mark in self.marks] or [0, 1]
        padding = max(LEAST_COST_PADDING, COST_PADDING * (max(costs) - min(costs)))
        return min(costs) - padding, max(costs) + padding

    @cached_property
    def scores(self) -> tuple[float, float]:
        """The ends of the score axis."""
        ends = (mark.score + side * mark.margin for mark in self.marks for side in (-1, 1))
        return score_range([min(max(end, 0), 100) for end in ends])

    def labels(self, sizes: Sequence[Size], font: float) -> list[tuple[Mark, Label]]:
        points = [Point(mark.name, *self._position(mark)) for mark in self.marks]
        bars = [(self._position(m, -m.margin), self._position(m, m.margin)) for m in self.marks]
        links = [(self._position(start), self._position(end)) for start, end in self.links]
        placed = place_labels(points, sizes, font, bars + links)
        return [(self.marks[index], label) for index, label in placed.items()]

    def _position(self, mark: Mark, rise: float = 0) -> tuple[float, float]:
        """As shares of the plot's sides."""
        left, right = self.log_costs
        bottom, top = self.scores
        return (mark.log_cost - left) / (right - left), (mark.score + rise - bottom) / (
            top - bottom
        )
