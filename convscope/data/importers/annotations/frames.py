"""Decides which picture the boxes were drawn on, and moves them to the upright image.

Some tools show a photo upright and others as its pixels are stored, and images get resized after
they were labelled. No format says which happened, so it is told from the evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from convscope.data.images import Frame
from convscope.data.importers.annotations.records import Annotated, Size

SLACK_PIXELS = 2
SLACK_SHARE = 0.02
TELLING_SHARE = 0.1  # of the images; fewer may just have a careless box
# For each EXIF orientation: whether to swap the axes, and then whether to mirror each.
TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}

Sizes = tuple[Size, Size]  # declared and real


@dataclass(frozen=True)
class Canvas:
    """What one image's boxes are measured in."""

    size: Size
    orientation: int = 1  # what is still to be done to them

    def upright(self, edges: np.ndarray) -> np.ndarray:
        """Rows of left, top, right and bottom, as shares of the upright image."""
        swap, *mirror = TURNS.get(self.orientation, (False, False, False))
        corners = edges.reshape(-1, 2, 2) / self.size
        corners = corners[..., ::-1] if swap else corners
        return np.sort(np.where(mirror, 1 - corners, corners), axis=1).reshape(-1, 4)


def canvases(labelled: Sequence[Annotated], frames: Sequence[Frame]) -> list[Canvas]:
    """Finds what each image's pixel boxes were drawn on. One without evidence follows the rest."""
    pairs = list(zip(labelled, frames, strict=True))
    as_stored = [_is_as_stored(*pair) for pair in pairs]
    turns = Counter(as_stored)
    found = [
        Canvas(frame.stored, frame.orientation)
        if (turns[True] > turns[False] if evidence is None else evidence)
        else Canvas(frame.upright)
        for frame, evidence in zip(frames, as_stored, strict=True)
    ]
    doubts = defaultdict(list)
    for at, (labels, frame) in enumerate(pairs):
        if labels.size and _disagrees(labels, frame):
            doubts[labels.size, found[at].size].append(at)
    for (declared, real), resized in _were_resized(doubts, labelled).items():
        action = "scaled to fit" if resized else "taken as they are"
        for at in doubts[declared, real]:
            fault = f"the image is {_text(real)}, and its boxes are {action}."
            labelled[at].report(f"size {_text(declared)}", fault)
            found[at] = Canvas(declared if resized else real, found[at].orientation)
    return found


def has_lost_its_turn(labels: Annotated, frame: Frame) -> bool:
    """Whether the boxes were drawn on the image lying on its side, and nothing says which side."""
    width, height = frame.upright
    is_swapped = labels.size == (height, width) != frame.stored
    return is_swapped and _fits(labels, (height, width)) and not _fits(labels, frame.upright)


def _is_as_stored(labels: Annotated, frame: Frame) -> bool | None:
    """Whether boxes are on the stored pixels. They count for more than the declared size."""
    if frame.stored == frame.upright:
        return None
    stored, upright = (_fits(labels, size) for size in (frame.stored, frame.upright))
    if not _disagrees(labels, frame) and stored != upright:
        return stored
    if labels.size and labels.size[0] != labels.size[1]:
        return (labels.size[0] > labels.size[1]) == (frame.stored[0] > frame.stored[1])
    return None


def _disagrees(labels: Annotated, frame: Frame) -> bool:
    return bool(labels.boxes) and labels.size not in (None, frame.stored, frame.upright)


def _were_resized(
    doubts: Mapping[Sizes, list[int]], labelled: Sequence[Annotated]
) -> dict[Sizes, bool]:
    """Tells resized images from wrongly declared sizes. Images of one scale vote together."""
    votes: dict[tuple[float, float], list[int]] = defaultdict(list)
    for (declared, real), members in doubts.items():
        fits = (_fits(labelled[at], declared) - _fits(labelled[at], real) for at in members)
        votes[_scale(declared, real)] += fits
    verdicts = {}
    for (across, down), own in votes.items():
        # Boxes that all keep to the smaller of two like pictures were drawn on that one.
        was_enlarged = across == down > 1 and np.mean(own) > -TELLING_SHARE
        verdicts[across, down] = bool(was_enlarged or np.mean(own) > TELLING_SHARE)
    return {sizes: verdicts[_scale(*sizes)] for sizes in doubts}


def _scale(declared: Size, real: Size) -> tuple[float, float]:
    return round(real[0] / declared[0], 2), round(real[1] / declared[1], 2)


def _fits(labels: Annotated, size: Size) -> bool:
    width, height = (side + max(SLACK_PIXELS, SLACK_SHARE * side) for side in size)
    return all(max(b.edges[::2]) <= width and max(b.edges[1::2]) <= height for b in labels.boxes)


def _text(size: Size) -> str:
    return f"{size[0]:g}×{size[1]:g}"
