"""Places the names of a chart's points, so that each is legible and plainly its own point's.

Plotly and Matplotlib both draw the result. Lengths are in pixels, or in points for a vector figure,
and y grows upwards.
"""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, product
from typing import Literal

import numpy as np

Size = tuple[float, float]
Line = tuple[tuple[float, float], tuple[float, float]]  # its ends, in shares as for a point
Anchor = Literal["left", "center", "right"]

NAME_LENGTHS = (60, 28, 16)  # a name that finds no place is cut to the next
MOST_LABELS = 30
ANCHOR_SHARES = {"left": 0, "center": 0.5, "right": 1}  # of a name's width, left of its anchor
LINE_STEPS = 48  # a line is checked as this many dots
# In units of the font's size.
MARKER_ROOM = 0.9  # around a point, which the leaders of others keep out of
GAP = 0.25  # around a name
LINE_HEIGHT = 1.25
BESIDE = 1.0  # from a point to a name that needs no leader line
CLEARANCE = 2.0  # from a name to every other point
SAME_PLACE = 0.15  # the eye cannot part two points that are closer
LEADER_LENGTHS = (2.2, 3.2, 4.5, 6, 8, 10.5, 13)
# In degrees. Those come last in which the Pareto front leaves a point, or an error bar stands.
DIRECTIONS = (180, 45, 135, -45, -135, 20, 160, -20, -160, 0, 65, 115, -65, -115)
STEEP = (100, -100, 80, -80, 90, -90)  # tried last, since such a name blocks its neighbours' way


@dataclass(frozen=True)
class Point:
    """`x` and `y` are shares of the plot's sides."""

    name: str
    x: float
    y: float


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


def place_labels(
    points: Sequence[Point], sizes: Sequence[Size], font: float, lines: Sequence[Line] = ()
) -> dict[int, Label]:
    """Labels by the points' positions, which hold in a plot of any of the `sizes`.

    Earlier points choose first, and keep off the `lines` if they can. If that leaves some names
    without a place, a second try ignores the lines and lets those choose first, unless there are
    too many points to name them all. A name may still get none.
    """
    return dict(_placed(tuple(points), tuple(sizes), font, tuple(lines)))


@lru_cache(maxsize=32)  # a page draws the same chart again at every click
def _placed(
    points: tuple[Point, ...], sizes: tuple[Size, ...], font: float, lines: tuple[Line, ...]
) -> dict[int, Label]:
    def attempt(order: Iterable[int], avoided: Sequence[Line]) -> dict[int, Label]:
        plot = _Plot(points, avoided, np.array(sizes) / font)
        found = ((index, plot.place(index, points[index].name)) for index in order)
        return {index: label.scaled(font) for index, label in found if label}

    wanted = range(min(len(points), MOST_LABELS))
    labels = attempt(wanted, lines) if points else {}
    if len(labels) == len(wanted) or len(points) > MOST_LABELS:
        return labels
    return max(labels, attempt(sorted(wanted, key=labels.__contains__), ()), key=len)


def shortened(name: str, length: int) -> str:
    """One line of at most `length` letters. Variants differ at the end, so that is kept."""
    line = " ".join(name.split())
    if len(line) <= length:
        return line
    head = length // 3
    return f"{line[:head]}…{line[head + 1 - length :]}"


@lru_cache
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
    distances = (BESIDE, *LEADER_LENGTHS)
    for distance, degrees in chain(product(distances, DIRECTIONS), product(distances, STEEP)):
        across = math.cos(math.radians(degrees))
        up = math.sin(math.radians(degrees))
        anchor: Anchor = "center" if abs(degrees) == 90 else "left" if across > 0 else "right"
        dy = (distance + LINE_HEIGHT / 2) * up
        leader = (distance * across, distance * up) if distance > BESIDE else None
        yield Label(text, distance * across, dy, anchor, leader)


class _Plot:
    """What is drawn so far, in units of the font's size. Arrays are sizes × things × (x, y)."""

    def __init__(self, points: Sequence[Point], lines: Sequence[Line], sizes: np.ndarray) -> None:
        self.sizes = sizes[:, None]
        self.points = self.sizes * [(point.x, point.y) for point in points]
        dots = [np.linspace(*ends, LINE_STEPS) for ends in lines]
        self.lines = self.sizes * np.reshape(dots, (-1, 2))
        self.leaders = self.points[:, :0]
        self.lows = self.points[:, :0]  # the corners of the names
        self.highs = self.points[:, :0]

    def place(self, index: int, name: str) -> Label | None:
        """Draws a point's name in the first clear place, whole and off the lines if it can."""
        for text in dict.fromkeys(shortened(name, length) for length in NAME_LENGTHS):
            chosen = None
            for label in self._clear_places(index, text):
                chosen = chosen or label
                if _distance(self.lines, *self._box(index, label)) >= GAP:
                    chosen = label
                    break
            if chosen:
                self._draw(index, chosen)
                return chosen
        return None

    def _draw(self, index: int, label: Label) -> None:
        low, high = self._box(index, label)
        self.lows = np.hstack([self.lows, low])
        self.highs = np.hstack([self.highs, high])
        if label.leader:
            self.leaders = np.hstack([self.leaders, self._leader(index, label.leader)])

    def _box(self, index: int, label: Label) -> tuple[np.ndarray, np.ndarray]:
        extent = np.array([text_width(label.text), LINE_HEIGHT])
        share = ANCHOR_SHARES[label.anchor]
        low = self.points[:, [index]] + np.array([label.dx, label.dy]) - extent * (share, 0.5)
        return low, low + extent

    def _leader(self, index: int, end: tuple[float, float]) -> np.ndarray:
        return self.points[:, [index]] + np.linspace(0, 1, LINE_STEPS)[:, None] * end

    def _clear_places(self, index: int, text: str) -> Iterator[Label]:
        """Yields the places where the name touches nothing. All are checked at once, for speed."""
        labels = list(_candidates(text))
        extent = np.array([text_width(text), LINE_HEIGHT])
        offsets = np.array([(label.dx, label.dy) for label in labels])
        shares = np.array([(ANCHOR_SHARES[label.anchor], 0.5) for label in labels])
        point = self.points[:, [index]]
        low = (point + offsets - extent * shares)[:, :, None]  # sizes × places × 1 × (x, y)
        high = low + extent
        others = np.delete(self.points, index, axis=1)
        reach = np.abs(offsets).max(0) + extent + CLEARANCE
        others = others[:, (np.abs(others - point) < reach).all(2).any(0)]

        blocked = ((low < 0) | (high > self.sizes[:, None])).any((0, 2, 3))
        overlapping = (low < self.highs[:, None] + GAP) & (self.lows[:, None] < high + GAP)
        blocked |= overlapping.all(3).any((0, 2))
        gaps = others[:, None] - others[:, None].clip(low, high)
        blocked |= (np.hypot(gaps[..., 0], gaps[..., 1]) < CLEARANCE).any((0, 2))
        for place in np.flatnonzero(~blocked):
            label = labels[place]
            if _distance(self.leaders, low[:, place], high[:, place]) < GAP:
                continue
            if not label.leader or self._leads_clear(self._leader(index, label.leader), others):
                yield label

    def _leads_clear(self, leader: np.ndarray, others: np.ndarray) -> bool:
        """Whether a leader crosses no name, and leads away from any other point that it touches."""
        dots = leader[:, :, None]
        low = leader.min(1, keepdims=True) - MARKER_ROOM
        high = leader.max(1, keepdims=True) + MARKER_ROOM
        near = others[:, ((low < others) & (others < high)).all(2).any(0)]
        gaps = dots - near[:, None]
        distances = np.hypot(gaps[..., 0], gaps[..., 1])
        if (distances < np.minimum(distances[:, :1], MARKER_ROOM) - SAME_PLACE).any():
            return False
        return _distance(dots, self.lows[:, None], self.highs[:, None]) >= GAP


def _distance(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """From boxes to the nearest of the points."""
    gaps = points - points.clip(low, high)
    return float(np.hypot(gaps[..., 0], gaps[..., 1]).min(initial=math.inf))
