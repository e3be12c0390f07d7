"""A finished run's predictions on its own test images."""

from functools import lru_cache
from typing import Any

from convscope.data.dataset import DataSet
from convscope.model import Model
from convscope.tasks.classification.review import Review
from convscope.tasks.detection.review import DetectionReview
from convscope.workspace.lookup import data_of, find_model
from convscope.workspace.run import Run
from convscope.workspace.workspace import Workspace

# A large network is reviewed on a sample, so that nobody waits for minutes.
MOST_MACS, FEWEST_IMAGES, MOST_IMAGES = 10**12, 200, 10_000


def review_of(workspace: Workspace, run: Run) -> Review | None:
    """Nothing, if the images that the run was tested on are not at hand."""
    return _reviewed(Review, workspace, run)


def detection_review_of(workspace: Workspace, run: Run) -> DetectionReview | None:
    return _reviewed(DetectionReview, workspace, run)


def _reviewed(kind: Any, workspace: Workspace, run: Run) -> Any:
    data = data_of(workspace, run)
    if data is None:
        return None
    affordable = min(max(MOST_MACS // max(1, run.macs), FEWEST_IMAGES), MOST_IMAGES)
    return _review(kind, find_model(workspace, run), data, affordable)


@lru_cache(maxsize=8)
def _review(kind: Any, model: Model, data: DataSet, count: int) -> Any:
    return kind.of(model, data.splits["test"].sample(count))
