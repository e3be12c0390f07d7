import math
from argparse import Namespace

import convscope
from convscope.commands import Commands, Result, table

MOST_MISTAKES = 10


def register(commands: Commands) -> None:
    commands.add("review", review).add_argument("run", metavar="RUN")


def review(options: Namespace) -> Result:
    """Show a run's precision and recall by class, and its most confident mistakes."""
    from convscope.tasks.classification.review import accuracy_interval

    found = convscope.review_run(options.run)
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
    tables = [
        table(list(rows[0]), [list(map(_cell, row.values())) for row in rows])
        for rows in (classes, mistakes)
        if rows
    ]
    value = {
        "accuracy": accuracy, "interval": [low, high], "images": images, "classes": classes,
        "mistakes": mistakes, "calibration_error": found.calibration.error,
    }  # fmt: skip
    return Result(value, "\n\n".join([summary, *tables]))


def _known(share: float) -> float | None:
    return None if math.isnan(share) else float(share)


def _cell(value: object) -> object:
    return f"{100 * value:.1f} %" if isinstance(value, float) else "–" if value is None else value
