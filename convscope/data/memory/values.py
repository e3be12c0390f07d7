"""From an array's numbers to pixels. They may run to 1, to 255 or to 65,535, or be normalised."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike

from convscope.errors import InputError

OVERSHOOT = 0.1  # how far bicubic resizing may leave the range from 0 to 1
HIGHEST_NORMALISED = 16  # floats above this run to 255
OFF_LEVEL = 0.03  # how far rounding may move a value from one of the 256 levels
IMAGES_A_STEP = 256


class Normalisation(NamedTuple):
    mean: tuple[float, ...]
    std: tuple[float, ...]

    @classmethod
    def of(cls, mean: ArrayLike | None, std: ArrayLike | None) -> Self | None:
        if mean is None and std is None:
            return None
        if mean is None or std is None:
            raise InputError("Give both the mean and the deviation, or neither.")
        parts = [as_array(part).ravel() for part in (mean, std)]
        if any(part.dtype.kind not in "uif" for part in parts) or not (parts[1] > 0).all():
            raise InputError("The mean and the deviation must be numbers, the deviation above 0.")
        return cls(*(tuple(part.astype(float).round(7).tolist()) for part in parts))

    def suits(self, channels: int) -> bool:
        return {len(self.mean), len(self.std)} <= {1, channels}

    def undo(self, values: np.ndarray) -> np.ndarray:
        return values * np.array(self.std, np.float32) + np.array(self.mean, np.float32)

    def __str__(self) -> str:
        mean, std = (", ".join(f"{number:.4g}" for number in part) for part in self)
        return f"mean ({mean}) and deviation ({std})"


UNCHANGED = Normalisation((0.0,), (1.0,))
TO_255 = Normalisation((0.0,), (1 / 255,))
USUAL = {
    "values from 0 to 1": UNCHANGED,
    "values from 0 to 255": TO_255,
    "values from −1 to 1": Normalisation((0.5,), (0.5,)),
    "ImageNet's": Normalisation((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "CIFAR-10's": Normalisation((0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.201)),
    "MNIST's": Normalisation((0.1307,), (0.3081,)),
}


def as_array(given: object) -> np.ndarray:
    """A tensor may need gradients, lie on a GPU, or be of a type that NumPy lacks."""
    if isinstance(given, torch.Tensor):
        return (given.float() if given.is_floating_point() else given).numpy(force=True)
    try:
        return np.asarray(given)
    except (ValueError, TypeError, RuntimeError):
        raise InputError("The rows of that list differ in length, or are not numbers.") from None


def find_normalisation(
    values: np.ndarray, name: str, likely: Sequence[Normalisation] = ()
) -> Normalisation:
    """What was done to pixels from 0 to 1, to give these floats. Their last axis is the channels.

    A normalisation is only accepted on proof: undoing it must put every value on one of the 256
    levels of an 8-bit image.
    """
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(low + high):
        raise InputError(f"{name} has values that are infinite or not numbers.")
    sample = values[:: -(-len(values) // IMAGES_A_STEP)]
    for candidate in (UNCHANGED, *likely, *USUAL.values()):
        suits = candidate.suits(values.shape[-1]) and _is_within(candidate, values)
        if suits and _is_on_levels(candidate.undo(sample)):
            return candidate
    if _is_within(UNCHANGED, values):
        return UNCHANGED
    if high > HIGHEST_NORMALISED and _is_within(TO_255, values):
        return TO_255
    raise InputError(
        f"{name} has values from {low:.3g} to {high:.3g}, so it seems to be normalised, and its "
        "values do not show how. Give it from 0 to 1, or undo that first with "
        "`convscope.to_images(images, mean=…, std=…)`. `load_data` takes the same two."
    )


def eight_bits(values: np.ndarray, normalisation: Normalisation, name: str) -> np.ndarray:
    """Undoes a normalisation, a few images at a time."""
    channels = values.shape[-1]
    if not normalisation.suits(channels):
        raise InputError(f"{name} has {channels} channels, which does not suit {normalisation}.")
    if not _is_within(normalisation, values):
        raise InputError(
            f"{name} was not normalised with {normalisation}: undoing that gives values outside "
            "0 to 1. Give the values that it was made with."
        )
    pixels = np.empty(values.shape, np.uint8)
    for start in range(0, len(values), IMAGES_A_STEP):
        part = slice(start, start + IMAGES_A_STEP)
        pixels[part] = (255 * normalisation.undo(values[part])).clip(0, 255).round()
    return pixels


def whole_pixels(values: np.ndarray, name: str) -> np.ndarray:
    """Booleans and whole numbers as 8 bits. 16-bit values stay, since they need a range."""
    if values.dtype == bool:
        return values * np.uint8(255)
    if values.dtype in (np.uint8, np.uint16, np.int16):
        return values
    if not 0 <= values.min() <= values.max() <= 255:
        raise InputError(
            f"{name} has whole numbers from {values.min():,} to {values.max():,}. Give them from "
            "0 to 255, or as `uint16`."
        )
    return values.astype(np.uint8)


def _is_within(normalisation: Normalisation, values: np.ndarray) -> bool:
    ends = normalisation.undo(np.stack([values.min((0, 1, 2)), values.max((0, 1, 2))]))
    return bool(ends.min() >= -OVERSHOOT and ends.max() <= 1 + OVERSHOOT)


def _is_on_levels(shares: np.ndarray) -> bool:
    levels = 255 * shares
    return bool(np.abs(levels - levels.round().clip(0, 255)).max() < OFF_LEVEL)
