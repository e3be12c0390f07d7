"""What a user should know about a data set before training on it."""

from collections.abc import Iterator

from convscope.data.dataset import DataSet
from convscope.data.quality.box_survey import BoxSurvey
from convscope.data.quality.caveats import classes_have, images_have

SPECK_PIXELS = 4
SPECK_SHARE = 0.1


def warnings_about(data: DataSet) -> list[str]:
    """The data set's own `warnings`, and those that matter only to whoever prepares it."""
    report = data.report
    warnings = list(data.warnings)
    if report.across_splits and not data.test_copies:
        warnings.append(
            f"{images_have(report.across_splits)} copies in more than one split, which "
            "flatters the scores."
        )
    if report.copies and not report.across_splits:
        warnings.append(
            f"Found {report.copies:,} duplicate{'s' * (report.copies != 1)}, exact or near. Each "
            "stays in the same split as its original, so that the test is fair."
        )
    return [*warnings, *_about_boxes(data)] if data.has_objects else warnings


def _about_boxes(data: DataSet) -> Iterator[str]:
    report = data.report
    specks = BoxSurvey.of(data).sizes.min(1) < SPECK_PIXELS
    if unseen := [c for c, n in zip(data.classes, data.class_counts[0], strict=True) if not n]:
        yield f"{classes_have(unseen)} no objects in the training images. Add some."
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
        yield f"{classes_have(unused)} no objects, and the classes are numbered without them."
    if count := report.unlabelled:
        yield (
            f"{images_have(count)} no label file, which is taken to mean no "
            "objects. Remove any that you have not labelled yet."
        )
    if count := report.turned:
        yield (
            f"{images_have(count)} an EXIF rotation. The boxes were taken as "
            f"drawn on the upright picture for {count - report.turned_boxes:,}, and on the stored "
            f"pixels for {report.turned_boxes:,}. Check them on the Data page."
        )
