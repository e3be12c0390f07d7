"""What a user should know about a data set before training on it."""

from convscope.data.dataset import DataSet
from convscope.units import count_text

TINY_CLASS, UNBALANCED, MOST_NAMED = 10, 3, 5


def warnings_about(data: DataSet) -> list[str]:
    classes, report, warnings = data.outline.classes, data.report, []
    totals = data.class_counts.sum(0)
    if report.across_splits:
        warnings.append(
            f"{_count(report.across_splits, 'image')} {_have(report.across_splits)} copies in more "
            "than one split, which flatters the accuracy. Remove the copies, or import the images "
            "without splits."
        )
    if report.across_classes:
        warnings.append(
            f"{_count(report.across_classes, 'image')} {_have(report.across_classes)} copies in "
            "more than one class. Keep each in one."
        )
    if report.copies and not report.across_splits:
        warnings.append(
            f"Found {_count(report.copies, 'duplicate')}, exact or near. Each stays in the same "
            "split as its original, so that the test is fair."
        )
    if totals.max() >= UNBALANCED * totals.min():
        large, small = totals.argmax(), totals.argmin()
        warnings.append(
            f"The classes are unbalanced: `{classes[large]}` has {totals[large]:,} images and "
            f"`{classes[small]}` has {totals[small]:,}. Add images, or train with the focal loss."
        )
    if tiny := [f"`{c}`" for c, total in zip(classes, totals, strict=True) if total < TINY_CLASS]:
        more = f" and {count_text(len(tiny) - MOST_NAMED)} more" * (len(tiny) > MOST_NAMED)
        warnings.append(
            f"{', '.join(tiny[:MOST_NAMED])}{more} {_have(len(tiny))} fewer than {TINY_CLASS} "
            "images, too few to learn from and to test on. Add images."
        )
    return warnings


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _have(number: int) -> str:
    return "has" if number == 1 else "have"
