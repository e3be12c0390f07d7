import numpy as np
import pytest
import torch

from convscope.tasks.detection.decoding import Found, select
from convscope.tasks.detection.metrics import detection_scores

A, B, ELSEWHERE = [0, 0, 10, 10], [20, 20, 30, 30], [50, 50, 60, 60]


def scores(boxes, truths):
    """One image. `boxes` are rows of a class, a confidence and a box."""
    rows = torch.tensor(boxes, dtype=torch.float32).reshape(-1, 6)
    found = Found(rows[:, 2:], rows[:, 1], rows[:, 0].long(), torch.arange(len(rows)))
    return detection_scores([found], [np.array(truths, "f4").reshape(-1, 6)])


def test_a_wrong_box_between_two_right_ones():
    found = scores([[0, 0.9, *A], [0, 0.8, *ELSEWHERE], [0, 0.7, *B]], [[0, *A, 0], [0, *B, 0]])
    # COCO samples precision at 101 recalls: 1 up to a half, and two thirds after.
    assert found["map50"] == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert (found["precision"], found["recall"]) == pytest.approx((2 / 3, 1))


def test_a_loose_box_counts_only_at_low_thresholds():
    found = scores([[0, 0.9, 0, 0, 10, 6.2]], [[0, *A, 0]])
    assert (found["map50"], found["map75"], found["map50_95"]) == pytest.approx((1, 0, 0.3))


def test_difficult_objects_are_neither_asked_for_nor_held_against_a_box():
    found = scores([[0, 0.9, *B], [0, 0.8, *A]], [[0, *A, 0], [0, *B, 1], [1, *ELSEWHERE, 1]])
    assert list(found.values()) == pytest.approx([1] * 5)


@pytest.mark.parametrize(
    ("boxes", "truths"), [([], [[0, *A, 0]]), ([[0, 0.9, *A]], []), ([[1, 0.9, *A]], [[0, *A, 0]])]
)
def test_finding_nothing_scores_zero(boxes, truths):
    assert set(scores(boxes, truths).values()) == {0}


def test_suppression_keeps_the_surest_box_of_each_class():
    boxes = torch.tensor([A, [0, 0, 10, 9], A, B], dtype=torch.float32)
    logits = torch.tensor([[0.8, 0.1], [0.9, 0.1], [0.1, 0.7], [0.4, 0.1]]).logit()
    found = select(boxes, logits)
    assert (found.cells.tolist(), found.classes.tolist()) == ([1, 2], [0, 1])


@pytest.mark.parametrize(("mark", "wanted"), [(1, 0.25), (2, 1)], ids=["difficult", "crowd"])
def test_small_boxes_are_wrong_within_a_difficult_object_and_excused_within_a_crowd(mark, wanted):
    inside = [[0, 0.9, left, 50, left + 10, 60] for left in (50, 65, 80)]
    found = scores([*inside, [0, 0.8, *A]], [[0, 40, 40, 100, 100, mark], [0, *A, 0]])
    assert (found["map50"], found["precision"]) == pytest.approx((wanted, wanted))


def test_a_difficult_object_excuses_any_number_of_boxes_that_fit_it():
    boxes = [[0, 0.9, *B], [0, 0.85, 20, 20, 30, 29], [0, 0.8, *A]]
    found = scores(boxes, [[0, *A, 0], [0, *B, 1]])
    assert (found["map50"], found["precision"]) == pytest.approx((1, 1))


def test_without_difficult_objects_the_scores_are_the_librarys_own(monkeypatch):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 60, (30, 2))
    objects = np.hstack([corners, corners + random.uniform(10, 40, (30, 2))])
    classes = random.integers(0, 3, 30)
    truths = np.column_stack([classes, objects, 2 * (random.random(30) < 0.2)])
    near = np.column_stack([classes, random.random(30), objects + random.normal(0, 2, (30, 4))])
    ours = scores(near.tolist(), truths)
    monkeypatch.delattr("convscope.tasks.detection.metrics._Evaluation.computeIoU")
    assert 0.1 < ours["map50_95"] < 0.9
    assert ours == pytest.approx(scores(near.tolist(), truths))
