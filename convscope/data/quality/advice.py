"""What a user should know about a data set before training on it."""

from collections.abc import Iterator, Sequence

from convscope.data.dataset import DataSet
from convscope.data.quality.box_survey import BoxSurvey
from convscope.units import count_text

TINY_CLASS, UNBALANCED, MOST_NAMED = 10, 3, 5
UNBALANCED_OBJECTS = 10  # some are always far more common than others
SPECK_PIXELS, SPECK_SHARE = 4, 0.1


def warnings_about(data: DataSet) -> list[str]:
    classes, report, warnings = data.outline.classes, data.report, []
    totals, counted = data.class_counts.sum(0), "objects" if data.has_objects else "images"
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
    if totals.max() >= (UNBALANCED_OBJECTS if data.has_objects else UNBALANCED) * totals.min():
        large, small = totals.argmax(), totals.argmin()
        remedy = " of the rare ones" if data.has_objects else ", or train with the focal loss"
        warnings.append(
            f"The classes are unbalanced: `{classes[large]}` has {totals[large]:,} {counted} and "
            f"`{classes[small]}` has {totals[small]:,}. Add images{remedy}."
        )
    if tiny := [c for c, total in zip(classes, totals, strict=True) if total < TINY_CLASS]:
        warnings.append(
            f"{_these_have(tiny)} fewer than {TINY_CLASS} {counted}, too few to learn from and to "
            "test on. Add images."
        )
    return [*warnings, *_about_boxes(data)] if data.has_objects else warnings


def _about_boxes(data: DataSet) -> Iterator[str]:
    report, specks = data.report, BoxSurvey.of(data).sizes.min(1) < SPECK_PIXELS
    if unseen := [c for c, n in zip(data.classes, data.class_counts[0], strict=True) if not n]:
        yield f"{_these_have(unseen)} no objects in the training images. Add some."
    for split, counts in zip(("validation", "test"), data.class_counts[1:], strict=True):
        if not counts.any():
            yield f"The {split} images have no objects to score. Label or remove them."
    if specks.mean() > SPECK_SHARE:
        yield (
            f"{100 * specks.mean():.0f} % of the boxes are under {SPECK_PIXELS} px as stored, too "
            "small to find. Cut the images into tiles."
        )
    if report.nameless:
        yield "The classes have numbers but no names. Add a `classes.txt` or a `data.yaml`."
    if unused := report.unused_classes:
        yield f"{_these_have(unused)} no objects, and the classes are numbered without them."
    if count := report.unlabelled:
        yield (
            f"{_count(count, 'image')} {_have(count)} no label file, which is taken to mean no "
            "objects. Remove any that you have not labelled yet."
        )
    if count := report.turned:
        yield (
            f"{_count(count, 'image')} {_have(count)} an EXIF rotation. The boxes were taken as "
            f"drawn on the upright picture for {count - report.turned_boxes:,}, and on the stored "
            f"pixels for {report.turned_boxes:,}. Check them on the Data page."
        )


def _these_have(classes: Sequence[str]) -> str:
    more = f" and {count_text(len(classes) - MOST_NAMED)} more" * (len(classes) > MOST_NAMED)
    return f"{', '.join(f'`{c}`' for c in classes[:MOST_NAMED])}{more} {_have(len(classes))}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _have(number: int) -> str:
    return "has" if number == 1 else "have"
