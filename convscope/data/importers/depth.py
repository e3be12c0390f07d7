"""One range of values for all of a data set's 16-bit or float images."""

from collections.abc import Iterable

import numpy as np

STRAY_SHARE = 1e-4  # of an image's pixels, which may be hot or dead
NO_DATA = 1e30  # maps mark missing values with the largest floats


def extremes(values: np.ndarray) -> list[float]:
    """An image's lowest and highest value, the same without stray pixels, and its full scale."""
    full = 1 if values.dtype.kind == "f" else 65535
    finite = values[abs(values.astype(np.float32)) < NO_DATA]
    if not finite.size:
        return [np.nan] * 4 + [full]
    stray = min(1 + int(STRAY_SHARE * finite.size), (finite.size - 1) // 2)
    positions = [0, -1, stray, -1 - stray]
    return [*np.partition(finite, positions)[positions].tolist(), full]


def common_range(of_images: Iterable[list[float]]) -> tuple[float, float] | None:
    """Black and white for images with these `extremes`. None if the format's own scale serves."""
    table = np.array([row for row in of_images if not np.isnan(row[0])]).reshape(-1, 5)
    if not len(table):
        return None
    lowest, _, low, _, _ = table.min(0).tolist()
    _, highest, _, high, full = table.max(0).tolist()
    if high - low >= (highest - lowest) / 2 or high == low:
        low, high = lowest, highest
    fills_scale = low >= 0 and high <= full and high - low >= full / 2
    return None if fills_scale or high == low else (low, high)
