"""Checks one image's boxes, and moves them to where the image is stored."""

import numpy as np

from convscope.data.images import Frame
from convscope.data.importers.annotations.frames import SLACK_PIXELS, Canvas
from convscope.data.importers.annotations.records import Annotated, Box

THINNEST = 0.01  # in pixels of the original, so that rounding leaves no sliver


def placed(
    labels: Annotated, canvas: Canvas, frame: Frame, region: np.ndarray, first_pixel: int
) -> list[Box]:
    """The usable boxes in pixels of the stored image, in which the original covers `region`.

    What is wrong with the others, and what was mended, is added to the faults of `labels`.
    """
    given = np.array([box.edges for box in labels.boxes]).reshape(-1, 2, 2)
    inverted = (given[:, 0] > given[:, 1]).max(1)
    ordered = np.sort(given, axis=1).reshape(-1, 4)
    with np.errstate(all="ignore"):  # numbers near the largest there are count as outside
        empty = ~(_sides(canvas.upright(ordered)) * frame.upright >= THINNEST).all(1)
        shares = canvas.upright(ordered - [first_pixel, first_pixel, 0, 0])
        inside = shares.clip(0, 1)
        outside = (_sides(inside) * frame.upright < THINNEST).any(1)
        beyond = (abs(shares - inside) * np.tile(frame.upright, 2)).max(1, initial=0)
    stored = np.tile(region[:2], 2) + inside * np.tile(region[2:] - region[:2], 2)
    kept: dict[tuple[object, ...], Box] = {}
    for at, box in enumerate(labels.boxes):
        moved = box._replace(edges=tuple(stored[at].tolist()))
        if empty[at]:
            labels.leave_out(box.place, "it is empty, with no width or no height")
        elif outside[at]:
            labels.leave_out(box.place, "it lies outside the image")
        elif kept.setdefault(moved[:2], moved) is not moved:
            labels.leave_out(box.place, f"it repeats {kept[moved[:2]].place}")
        elif inverted[at]:
            labels.report(box.place, "the box is inverted, so its edges are swapped.")
        elif beyond[at] > SLACK_PIXELS:
            labels.report(
                box.place, f"the box reaches {beyond[at]:.4g} px outside the image, so it is cut."
            )
    return list(kept.values())


def _sides(edges: np.ndarray) -> np.ndarray:
    return edges[:, 2:] - edges[:, :2]
