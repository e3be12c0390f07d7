"""What measuring redundancy costs, afterwards and during training.

python -m benchmarks.redundancy
"""

import time
from functools import partial

import numpy as np
import psutil
import torch

from benchmarks.targets import Targets, median_seconds
from convscope.architecture import gallery
from convscope.data.builtin import shapes
from convscope.explain.features.history import MOMENTS, RedundancyHistory
from convscope.explain.features.redundancy import IMAGES, Redundancy, correlations_of
from convscope.model import Blueprint, Model

MANY_IMAGES = 6000
SHORT_RUN_SECONDS = 10


def figures(model: Model, images: np.ndarray) -> list[Redundancy]:
    return [one.figures() for one in correlations_of(model, images)]


def peak_megabytes(model: Model, images: np.ndarray) -> float:
    process, sizes = psutil.Process(), []
    correlations_of(model, images, lambda _: sizes.append(process.memory_info().rss))
    return max(sizes) / 1e6


def main() -> None:
    targets, data = Targets(), shapes.generate()
    images = data.splits["train"].images
    for name in gallery.names("starters"):
        blueprint = Blueprint.for_data(gallery.load(name), data.outline)
        model = Model.untrained(blueprint)
        seconds = median_seconds(partial(figures, model, images[:IMAGES]), 3)
        targets.at_most(f"all layers of {name} over {IMAGES} images", seconds, 2, "s")

        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # as in a worker
        network, history = blueprint.build(), RedundancyHistory(blueprint, data)
        start = time.perf_counter()
        for progress in MOMENTS:
            history(progress, network)
        share = 100 * (time.perf_counter() - start) / SHORT_RUN_SECONDS
        torch.set_num_threads(threads)
        assert len(history.state["moments"]) == len(MOMENTS), history.state
        targets.at_most(f"its history, in a run of {SHORT_RUN_SECONDS} s", share, 1.5, "%")

    few, many = (peak_megabytes(model, images[:count]) for count in (IMAGES, MANY_IMAGES))
    targets.at_most(f"more memory for {MANY_IMAGES} images than {IMAGES}", many - few, 30, "MB")
    targets.exit()


if __name__ == "__main__":
    main()
