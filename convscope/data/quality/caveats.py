"""The faults of a data set that bear on a score, in a sentence each."""

from collections.abc import Iterator, Sequence

import numpy as np

from convscope.units import count_text

TINY_CLASS = 10
MOST_NAMED = 5
UNBALANCED = {"images": 3, "objects": 10}  # some objects are always far more common than others


def about_copies(copies: int, test_images: int, across_classes: int) -> Iterator[str]:
    if copies == test_images:
        yield (
            "Every test image is a copy of a training or validation image, so the score says "
            "nothing about new images."
        )
    elif copies:
        subject = "is a copy of a" if copies == 1 else "are copies of a"
        yield (
            f"{copies:,} of the {test_images:,} test images {subject} training or validation "
            f"image, so only the other {test_images - copies:,} are scored."
        )
    if across_classes:
        yield f"{images_have(across_classes)} copies in more than one class. Keep each in one."


def about_classes(classes: Sequence[str], totals: np.ndarray, counted: str) -> Iterator[str]:
    """`totals` are each class's "images" or "objects", as `counted` says."""
    if totals.max() >= UNBALANCED[counted] * totals.min():
        large, small = int(totals.argmax()), int(totals.argmin())
        remedy = " of the rare ones" if counted == "objects" else ", or train with the focal loss"
        yield (
            f"The classes are unbalanced: `{classes[large]}` has {totals[large]:,} {counted} and "
            f"`{classes[small]}` has {totals[small]:,}. Add images{remedy}."
        )
    if tiny := [name for name, total in zip(classes, totals, strict=True) if total < TINY_CLASS]:
        yield (
            f"{classes_have(tiny)} fewer than {TINY_CLASS} {counted}, too few to learn from and to "
            "test on. Add images."
        )


def classes_have(classes: Sequence[str]) -> str:
    named = ", ".join(f"`{name}`" for name in classes[:MOST_NAMED])
    if len(classes) > MOST_NAMED:
        named += f" and {count_text(len(classes) - MOST_NAMED)} more"
    return f"{named} {'has' if len(classes) == 1 else 'have'}"


def images_have(count: int) -> str:
    return "1 image has" if count == 1 else f"{count:,} images have"
