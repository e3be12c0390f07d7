"""Places the names of a chart's points, so that each is legible and plainly its own point's.

Plotly and Matplotlib both draw the result. Lengths are in pixels, or in points for a vector figure,
and y grows upwards.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

Size = tuple[float, float]
Anchor = Literal["left", "center", "right"]

NAME_LENGTHS = (60, 28, 16)  # a name that finds no place is cut to the next
MOST_LABELS = 30
# In units of the font's size.
MARKER_RADIUS = 0.7
LINE_HEIGHT = 1.25
BESIDE = 1.0  # from a point to a name that needs no leader line
CLEARANCE = 2.0  # from a name to every other point
SAME_PLACE = 0.15  # the eye cannot part two points that are closer
LEADER_LENGTHS = (2.2, 3.2, 4.5, 6, 8, 10.5)
LEADER_STEPS = 48
# In degrees. Those come last in which the Pareto front leaves a point, or an error bar stands.
DIRECTIONS = (180, 45, 135, -45, -135, 20, 160, -20, -160, 0, 65, 115, -65, -115, 90, -90)


@dataclass(frozen=True)
class Point:
    """`x`, `y` and half the length of its error bar are shares of the plot's sides."""

    name: str
    x: float
    y: float
    bar: float = 0


@dataclass(frozen=True)
class Label:
    """The text's `anchor` side, at half its height, lies `dx` and `dy` from its point."""

    text: str
    dx: float
    dy: float
    anchor: Anchor
    leader: tuple[float, float] | None = None  # where a line from its point ends

    def scaled(self, factor: float) -> "Label":
        leader = self.leader and (factor * self.leader[0], factor * self.leader[1])
        return replace(self, dx=factor * self.dx, dy=factor * self.dy, leader=leader)


def place_labels(points: Sequence[Point], sizes: Sequence[Size], font: float) -> dict[int, Label]:
    """Labels by the points' positions, which hold in a plot of any of the `sizes`.

    Earlier points choose first. One whose name finds no clear place gets none.
    """
    if not points:
        return {}
    plot = _Plot(points, np.array(sizes) / font)
    labels = {}
    for index, point in enumerate(points[:MOST_LABELS]):
        texts = dict.fromkeys(shortened(point.name, length) for length in NAME_LENGTHS)
        for text, avoid_bars in product(texts, (True, False)):
            label = next((c for c in _candidates(text) if plot.take(index, c, avoid_bars)), None)
            if label:
                labels[index] = label.scaled(font)
                break
    return labels


def shortened(name: str, length: int) -> str:
    """One line of at most `length` letters. Variants differ at the end, so that is kept."""
    line = " ".join(name.split())
    if len(line) <= length:
        return line
    head = length // 3
    return f"{line[:head]}…{line[head + 1 - length :]}"


def text_width(text: str) -> float:
    """A generous estimate for a sans-serif font, in units of its size."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in "mwMW@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    if letter in "fijlrt .,:;()-":
        return 0.42
    return 0.64 if letter.islower() or letter.isdigit() else 0.84


def _candidates(text: str) -> Iterator[Label]:
    """Places around a point, nearest first."""
    for distance, degrees in product((BESIDE, *LEADER_LENGTHS), DIRECTIONS):
        across = math.cos(math.radians(degrees))
        up = math.sin(math.radians(degrees))
        anchor: Anchor = "center" if abs(degrees) == 90 else "left" if across > 0 else "right"
        dy = (distance + LINE_HEIGHT / 2) * up
        leader = (distance * across, distance * up) if distance > BESIDE else None
        yield Label(text, distance * across, dy, anchor, leader)


class _Plot:
    """What is drawn so far, in units of the font's size. Arrays are sizes × things × (x, y)."""

    def __init__(self, points: Sequence[Point], sizes: np.ndarray) -> None:
        self.sizes = sizes[:, None]
        self.points = self.sizes * [(point.x, point.y) for point in points]
        steps = np.linspace(-1, 1, LEADER_STEPS)
        self.bars = self.sizes * [(p.x, p.y + step * p.bar) for p in points for step in steps]
        self.leaders = self.points[:, :0]
        self.boxes: list[tuple[np.ndarray, np.ndarray]] = []

    def take(self, index: int, label: Label, avoid_bars: bool) -> bool:
        """Draws the label if its place is clear, and says whether it was."""
        own = self.points[:, [index]]
        others = np.delete(self.points, index, axis=1)
        extent = np.array([text_width(label.text), LINE_HEIGHT])
        share = {"left": 0, "center": 0.5, "right": 1}[label.anchor]
        low = own + np.array([label.dx, label.dy]) - extent * (share, 0.5)
        high = low + extent
        if (low < 0).any() or (high > self.sizes).any():
            return False
        if _distance(others, low, high) < CLEARANCE or _distance(self.leaders, low, high) < 0.3:
            return False
        if any(
            ((low < top + 0.2) & (bottom < high + 0.2)).all(2).any() for bottom, top in self.boxes
        ):
            return False
        if avoid_bars and _distance(self.bars, low, high) < 0.2:
            return False
        if label.leader:
            leader = own + np.linspace((0, 0), label.leader, LEADER_STEPS)
            if not self._is_clear(leader, others):
                return False
            self.leaders = np.hstack([self.leaders, leader])
        self.boxes.append((low, high))
        return True

    def _is_clear(self, leader: np.ndarray, others: np.ndarray) -> bool:
        """Whether a leader crosses no name, and leads away from any other point that it touches."""
        distances = np.linalg.norm(leader[:, :, None] - others[:, None], axis=3)
        if (distances < np.minimum(distances[:, :1], 1.3 * MARKER_RADIUS) - SAME_PLACE).any():
            return False
        return all(_distance(leader, *box) >= 0.3 for box in self.boxes)


def _distance(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """From a box to the nearest of the points."""
    return float(np.linalg.norm(points - points.clip(low, high), axis=2).min(initial=math.inf))
