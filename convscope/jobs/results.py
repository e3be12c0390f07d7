"""What a job that makes a model reports when it has finished."""

import json
from typing import Any

from convscope.data.dataset import DataSet, Split
from convscope.tasks.protocol import Score
from convscope.workspace.run import HITS, Run, Status

FINISHED = {"status": Status.FINISHED, "progress": 1, "seconds_left": None}


def scored_split(run: Run, data: DataSet) -> Split:
    """The images to score. A child of a run that was scored on the whole split is so too."""
    whole = data.splits["test"]
    return whole if run.test_images == len(whole) else data.scored_test


def finished_fields(seconds: float, val: Score, test: Score, test_images: int) -> dict[str, Any]:
    scores = {f"test_{key}": value for key, value in test.metrics.items()}
    scores[f"val_{next(iter(val.metrics))}"] = val.value
    return FINISHED | scores | {"train_seconds": seconds, "test_images": test_images}


def hits_file(test: Score) -> dict[str, bytes]:
    """Which test images are right, so that two runs can be compared image by image."""
    if test.hits is None:
        return {}
    return {HITS: json.dumps("".join("01"[int(hit)] for hit in test.hits)).encode()}
