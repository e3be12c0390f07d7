"""Which images a model is scored on, and a finished run's results on its own."""

from functools import lru_cache
from typing import cast

from convscope.analysis.summary import BYTES_A_VALUE
from convscope.data.dataset import DataSet
from convscope.inference.evaluation import Evaluation
from convscope.inference.selection import ALL, Selection
from convscope.model import Model
from convscope.tasks.classification.review import Review
from convscope.tasks.inference import batch_bytes
from convscope.workspace.lookup import data_of, find_model
from convscope.workspace.run import Kind, Run
from convscope.workspace.workspace import Workspace

# A large network is reviewed on a sample, so that nobody waits for minutes.
MOST_MACS = 10**12
FEWEST_IMAGES = 200
MOST_IMAGES = 10_000
COPIES_OF_VALUES = 6  # while they are joined, ranked and compared


def evaluation_of(workspace: Workspace, run: Run) -> Evaluation | None:
    """A run's results on its own test images. Returns None if those are not at hand."""
    data = data_of(workspace, run)
    if data is None:
        return None
    model = find_model(workspace, run)
    count = min(affordable_images(run.macs), data.counts["test"])
    require_memory_to_score(workspace, model, count)
    return _evaluation(model, data, _scored_whole(run, data), count)


def review_of(workspace: Workspace, run: Run) -> Review | None:
    """Returns None if the run's test images are not at hand, or it is no classifier."""
    evaluation = evaluation_of(workspace, run) if run.score("accuracy") is not None else None
    return cast(Review, evaluation.review) if evaluation else None


def affordable_images(macs: int, most: int = MOST_IMAGES) -> int:
    """How many images a network of this cost predicts in some seconds."""
    return min(max(MOST_MACS // max(1, macs), FEWEST_IMAGES), most)


def learned_from(run: Run | None, data: DataSet) -> bool:
    """Whether the run was trained on this data set, or on the one that it is a new version of."""
    if run is None or run.kind in (Kind.ADDED, Kind.EVALUATED):
        return False
    return run.fingerprint == data.fingerprint or run.data == data.report.revises


def images_to_score(data: DataSet, split: str | None, run: Run | None) -> Selection:
    """By default the test split if the data came with one, and otherwise every image.

    A run's own test split is the one that it was scored on, without copies of its training images.
    """
    split = split or (ALL if "test" in data.report.made_splits else "test")
    is_own = run and (run.fingerprint == data.fingerprint or learned_from(run, data))
    if split == "test" and run and is_own:
        return _test_images(data, _scored_whole(run, data))
    return Selection.of(data, split)


def require_memory_to_score(
    workspace: Workspace, model: Model, images: int, features: int = 0
) -> None:
    """`features` are the values that are kept of an image beside its probabilities."""
    kept = COPIES_OF_VALUES * BYTES_A_VALUE * images * (len(model.labels) + features)
    what = f"Running `{model.blueprint.name}` on {images:,} images"
    workspace.require_memory(what, batch_bytes(model) + kept, "Use fewer, or a smaller network.")


def _scored_whole(run: Run, data: DataSet) -> bool:
    """Runs of version 0.2.0 were scored on the copies too."""
    return run.test_images == data.counts["test"]


def _test_images(data: DataSet, whole: bool) -> Selection:
    return Selection.of(data, "test", None if whole else data.scored_rows)


@lru_cache(maxsize=8)
def _evaluation(model: Model, data: DataSet, whole: bool, count: int) -> Evaluation:
    return Evaluation.of(model, _test_images(data, whole).sample(count))
