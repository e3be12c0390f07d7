"""What the runs themselves recorded."""

from collections.abc import Sequence

import numpy as np

from convscope.lessons.bench import Bench
from convscope.lessons.outcome import Figures, Line, Lines, Measure
from convscope.progress import Progress
from convscope.studies.comparison import read_hits
from convscope.training.records import Point


def probe(bench: Bench, _: Progress) -> Figures:
    accuracies = {}
    hits = {}
    losses = {}
    for arm, runs in bench.runs.items():
        accuracies[arm] = tuple(100 * (run.test_score or 0) for run in runs)
        hits[arm] = tuple(read_hits(bench.workspace, run) for run in runs)
        losses[arm] = _loss_line([bench.workspace.runs.curve(run.id) for run in runs])
    images = min(run.test_images or 1 for runs in bench.runs.values() for run in runs)
    return {
        "accuracy": Measure(
            axis="Test accuracy", unit="%", values=accuracies, images=images, hits=hits
        ),
        "training-loss": Lines(x_axis="Epoch", y_axis="Loss on training images", lines=losses),
    }


def _loss_line(curves: Sequence[Sequence[Point]]) -> Line:
    """A slow run records extra points, so all are read at the epochs of the first."""
    epochs = [round(point.epoch, 3) for point in curves[0]]
    seeds = [np.interp(epochs, [p.epoch for p in one], [p.loss for p in one]) for one in curves]
    return Line.over_seeds(epochs, [seed.tolist() for seed in seeds])
