import math
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import convscope
from convscope.commands import Commands, Result, table

if TYPE_CHECKING:
    from convscope.tasks.detection.review import DetectionReview

MOST_MISTAKES = 10


def register(commands: Commands) -> None:
    commands.add("review", review).add_argument("run", metavar="RUN")


def review(options: Namespace) -> Result:
    """Show a run's precision and recall by class, and its most confident mistakes."""
    from convscope.tasks.classification.review import Review, accuracy_interval

    found = convscope.review_run(options.run)
    if not isinstance(found, Review):
        return _of_detector(found)
    accuracy, images = float(found.right.mean()), len(found.split)
    low, high = accuracy_interval(accuracy, images)
    figures = zip(found.classes, found.support, found.precision, found.recall, strict=True)
    classes = [
        {"label": label, "images": int(count), "precision": _known(hit), "recall": _known(recall)}
        for label, count, hit, recall in figures
    ]
    mistakes = [
        {
            "image": found.name(index),
            "truth": found.classes[found.split.labels[index]],
            "predicted": found.classes[found.predicted[index]],
            "probability": float(found.confidence[index]),
        }
        for index in found.mistakes()[:MOST_MISTAKES]
    ]
    summary = (
        f"Test accuracy {_cell(accuracy)} (95 % interval {_cell(low)} to {_cell(high)}, "
        f"from {images:,} images)"
    )
    value = {
        "accuracy": accuracy, "interval": [low, high], "images": images, "classes": classes,
        "mistakes": mistakes, "calibration_error": found.calibration.error,
    }  # fmt: skip
    return Result(value, "\n\n".join([summary, *_tables(classes, mistakes)]))


def _of_detector(found: "DetectionReview") -> Result:
    mistakes = [
        {"image": found.name(index), "wrong_boxes": len(wrong), "missed_objects": len(missed)}
        for index, wrong, missed in found.errors[:MOST_MISTAKES]
    ]
    value = {"images": len(found.split), "classes": found.by_class, "mistakes": mistakes}
    return Result(value, "\n\n".join(_tables(found.by_class, mistakes)))


def _tables(*lists: list[dict[str, Any]]) -> list[str]:
    return [
        table(list(rows[0]), [list(map(_cell, row.values())) for row in rows])
        for rows in lists
        if rows
    ]


def _known(share: float) -> float | None:
    return None if math.isnan(share) else float(share)


def _cell(value: object) -> object:
    return f"{100 * value:.1f} %" if isinstance(value, float) else "–" if value is None else value
