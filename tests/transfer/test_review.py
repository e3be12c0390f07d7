from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics

import convscope
from convscope.data.dataset import Split
from convscope.studies.mistakes import worst_mistakes
from convscope.tasks.classification.review import Review, accuracy_interval

RUN = "tiny-plain@fashion-mini"


def review_of(labels, predicted, confidence, embeddings=None):
    split = Split(np.zeros((len(labels), 2, 2, 1), np.uint8), np.array(labels))
    sure = np.array(confidence)[:, None]
    probabilities = np.where(np.eye(4)[predicted], sure, (1 - sure) / 3)
    return Review(tuple("abcd"), split, probabilities, lambda _: embeddings)


def test_the_interval_is_wilsons():
    assert accuracy_interval(0.9, 30) == pytest.approx((0.7438, 0.9654), abs=1e-4)
    assert accuracy_interval(1, 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_the_figures_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    labels, predicted = random.integers(0, 4, 200), random.integers(0, 3, 200)
    review = review_of(labels, predicted, random.uniform(0.5, 1, 200))
    precision, recall, _, support = metrics.precision_recall_fscore_support(
        labels, predicted, zero_division=np.nan
    )
    np.testing.assert_allclose([review.precision, review.recall], [precision, recall])
    assert review.support.tolist() == support.tolist()
    assert np.array_equal(
        review.confusion(np.arange(4)), metrics.confusion_matrix(labels, predicted)
    )


def test_mistakes_cells_and_calibration():
    review = review_of([0, 0, 0, 3], [0, 1, 1, 3], [0.55, 0.55, 0.9, 1.0])
    assert review.mistakes().tolist() == review.cell(0, 1).tolist() == [2, 1]
    assert review.most_confused(2).tolist() == [0, 1]
    assert review.calibration.error == pytest.approx((0.05 + 0.45) / 2)


@pytest.mark.parametrize("count", [2, 5, 40])
def test_the_map_keeps_classes_together_however_few_the_images(count):
    labels = np.arange(count) % 2
    embeddings = 10 * labels[:, None] + np.random.default_rng(0).normal(size=(count, 8))
    review = review_of(labels, labels, np.ones(count), embeddings)
    shown, places = review.map
    assert places.shape == (count, 2)
    assert set(labels[review.near(places[0], min(2, count // 2))]) == {labels[shown[0]]}


def test_a_review_repeats_the_runs_own_score_and_leaves_the_model_alone(workspace):
    run, review = workspace.runs.get(RUN), convscope.review_run(RUN)
    assert review.right.mean() == pytest.approx(run.test_accuracy, abs=2e-3)
    assert review.embeddings.shape == (run.test_images, 128)
    assert not any(m._forward_pre_hooks for m in convscope.load_model(RUN).module.modules())


def test_the_worst_mistakes_come_with_heatmaps(workspace):
    first, second = worst_mistakes(workspace, workspace.runs.get(RUN), 2)
    assert first.probability >= second.probability and first.truth != first.predicted
    assert Image.open(BytesIO(first.heatmap)).format == "PNG" and first.heatmap != first.image
    assert worst_mistakes(workspace, workspace.runs.get("tiny-plain@cifar10"), 2) == []
