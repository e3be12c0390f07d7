"""Which cells of an earlier layer each cell of a later one reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from convscope.analysis.operations import Operation, Value
from convscope.analysis.receptive import GLOBAL, WINDOWED
from convscope.explore.recording import MOVING

Sides = tuple[int, ...]
Region = tuple[int, int, int, int]  # the first and last row, then the first and last column
RESIZING = ("interpolate", "pixel_shuffle", "pixel_unshuffle", "conv_transpose2d", "mean", "amax")


@dataclass(frozen=True)
class Reach:
    """For each row, and each column, the first and last one that it reads of a source."""

    axes: tuple[np.ndarray, ...]  # two, each of side × 2
    everywhere: bool = False  # pooling or attention brings in all other cells too
    mixes: bool = False  # a channel reads other channels than its own

    @classmethod
    def identity(cls, sides: Sides) -> "Reach":
        return cls(tuple(np.arange(side).repeat(2).reshape(-1, 2) for side in sides))

    @property
    def sides(self) -> Sides:
        return tuple(map(len, self.axes))

    def through(self, spans: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Reach":
        """Adds a step in which each row and column reads from a first to a last of this one's."""
        axes = (
            np.stack([axis[:, 0].take(first, mode="clip"), axis[:, 1].take(last, mode="clip")], 1)
            for axis, (first, last) in zip(self.axes, spans, strict=True)
        )
        return replace(self, axes=tuple(axes))

    def resized(self, sides: Sides, margin: int = 0) -> "Reach":
        spans = []
        for before, after in zip(self.sides, sides, strict=True):
            cells = np.arange(after)
            last = ((cells + 1) * before - 1) // after
            spans.append((cells * before // after - margin, last + margin))
        return self.through(spans)

    def joined(self, other: "Reach") -> "Reach":
        """Joins two paths. One that was pooled, as a gate is, counts as `everywhere`."""
        mixes = self.mixes or other.mixes
        if self.sides != other.sides:
            finer = max(self, other, key=lambda reach: np.prod(reach.sides))
            return Reach(finer.axes, True, mixes)
        axes = (
            np.stack([np.minimum(ours, theirs)[:, 0], np.maximum(ours, theirs)[:, 1]], 1)
            for ours, theirs in zip(self.axes, other.axes, strict=True)
        )
        return Reach(tuple(axes), self.everywhere or other.everywhere, mixes)


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    reach: Reach

    def as_data(self) -> dict[str, Any]:
        rows, columns = self.reach.axes
        return {
            "source": self.source,
            "target": self.target,
            "rows": rows.tolist(),
            "columns": columns.tolist(),
            "everywhere": self.reach.everywhere,
            "mixes": self.reach.mixes,
        }


def find_links(
    operations: Sequence[Operation], marked: Mapping[Value, tuple[str, Sides]]
) -> list[Link]:
    """Links each marked value, given with its name and sides, to the marked ones that it reads."""
    reaches = {value: {name: Reach.identity(sides)} for value, (name, sides) in marked.items()}
    links = []
    for operation in operations:
        arriving: dict[str, Reach] = {}
        for value in operation.inputs:
            for source, reach in reaches.get(value, {}).items():
                reach = _after(operation, reach)
                arriving[source] = arriving[source].joined(reach) if source in arriving else reach
        for value in operation.outputs:
            if value in marked:
                name, sides = marked[value]
                links += [Link(one, name, reach.resized(sides)) for one, reach in arriving.items()]
            else:
                reaches[value] = arriving
    return links


def receptive_field(links: Sequence[Link], layer: str, row: int, column: int) -> dict[str, Region]:
    """Returns the region of each earlier layer that reaches a cell."""
    regions = {layer: (row, row, column, column)}
    for link in reversed(links):
        if link.target in regions:
            top, bottom, left, right = regions[link.target]
            rows, columns = link.reach.axes
            read = (rows[top, 0], rows[bottom, 1], columns[left, 0], columns[right, 1])
            tops, bottoms, lefts, rights = zip(read, regions.get(link.source, read), strict=True)
            regions[link.source] = (min(tops), max(bottoms), min(lefts), max(rights))
    return regions


@dataclass(frozen=True)
class Window:
    """A convolution's or a pooling's window along one axis."""

    kernel: int
    stride: int
    padding: int
    dilation: int

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def spans(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        first = np.arange(count) * self.stride - self.padding
        return first, first + self.extent - 1


def windows_of(operation: Operation) -> list[Window]:
    """Returns the vertical and the horizontal window, or nothing if the operation has none."""
    settings = operation.settings
    convolves = operation.kind == "conv2d"
    if operation.kind not in WINDOWED or len(operation.outputs[0].shape) != 4:
        return []
    kernel = _pair(operation.inputs[1].shape[2:] if convolves else settings["kernel_size"])
    stride = _pair(settings.get("stride", 1 if convolves else kernel))
    dilation = _pair(settings.get("dilation", 1))
    padding = settings.get("padding", 0)
    if isinstance(padding, str):
        padding = (kernel - 1) * dilation // 2 * (padding == "same")
    each_axis = np.stack([kernel, stride, _pair(padding), dilation], 1).tolist()
    return [Window(*values) for values in each_axis]


def _pair(value: Any) -> np.ndarray:
    return np.broadcast_to(value, 2)


def _after(operation: Operation, reach: Reach) -> Reach:
    kind = operation.kind
    before = operation.inputs[0].shape
    after = operation.outputs[0].shape
    weighted = any(value.stored and np.prod(value.shape[1:2]) > 1 for value in operation.inputs)
    if weighted or kind in MOVING or before[:2] != after[:2]:
        reach = replace(reach, mixes=True)
    if windows := windows_of(operation):
        spans = (window.spans(side) for window, side in zip(windows, after[2:], strict=True))
        return reach.resized(before[2:]).through(spans)
    if kind == "pad" and before[2:] == reach.sides:
        sides = zip(before[2:], after[2:], strict=True)
        shifted = (np.arange(new) - (new - old) // 2 for old, new in sides)
        return reach.through((cells, cells) for cells in shifted)
    if (kind in RESIZING or kind.startswith("adaptive")) and before[2:] == reach.sides:
        if kind in ("mean", "amax") and after[-2:] == reach.sides:  # over the channels
            return reach
        blends = operation.settings.get("mode", "nearest") != "nearest"
        return reach.resized(after[2:] if len(after) == 4 else (1, 1), margin=int(blends))
    if kind in (*GLOBAL, "matmul", "bmm"):
        return replace(reach, everywhere=True)
    return reach
