"""Cases that are small enough to work out by hand."""

import math

import numpy as np
import pytest
import torch

from convscope.blocks.detect import Predictions, cell_grid
from convscope.tasks.detection.assignment import assign
from convscope.tasks.detection.collation import Batch
from convscope.tasks.detection.loss import detection_loss, distribution_focal_loss, loss_terms

GRID = cell_grid(4, 4, "cpu")  # cell 4 × row + column has its centre at (column + ½, row + ½) / 4
CORNER = [0, 0, 0.5, 0.5]  # holds the cells 0, 1, 4 and 5


def assigned(truths, boxes, scores=None, grid=GRID, reach=math.inf):
    """Each assigned cell's object and quality. Every object is of class 0."""
    boxes = torch.tensor(boxes, dtype=torch.float32).expand(1, len(grid), 4)
    scores = torch.full((len(grid),), 0.25) if scores is None else scores
    classes = torch.zeros(1, len(truths), dtype=torch.long)
    found = assign(boxes, scores[None, :, None], grid, classes, torch.tensor([truths]), reach)
    return {
        cell: (thing, quality)
        for _, cell, thing, quality in zip(*(v.tolist() for v in found), strict=True)
    }


def test_an_object_goes_only_to_cells_within_it():
    assert assigned([CORNER], CORNER) == dict.fromkeys([0, 1, 4, 5], (0, 1.0))


def test_quality_is_the_best_overlap_scaled_by_alignment():
    boxes = [[0, 0, 0.5, 0.4]] * 16  # IoU 0.8
    boxes[1] = [0, 0, 0.5, 0.2]  # IoU 0.4
    scores = torch.full((16,), 0.25)
    scores[0] = 1
    quality = {cell: value for cell, (_, value) in assigned([CORNER], boxes, scores).items()}
    assert quality == pytest.approx({0: 0.8, 1: 0.8 * 0.5 * 0.5**6, 4: 0.4, 5: 0.4}, rel=1e-4)


def test_only_the_ten_best_aligned_cells_are_taken():
    whole = [0.0, 0, 1, 1]
    assert set(assigned([whole], whole, torch.linspace(0.1, 0.9, 16))) == set(range(6, 16))


def test_a_contested_cell_goes_to_the_object_that_its_box_overlaps_most():
    other = [0.25, 0.25, 0.75, 0.75]  # shares the cell 5 with the corner
    assert assigned([CORNER, other], other)[5][0] == 1
    assert assigned([CORNER, other], CORNER)[5][0] == 0


def test_an_object_between_the_centres_of_cells_still_gets_one():
    assert set(assigned([[0.29, 0.29, 0.31, 0.31]], CORNER)) == {5}


def test_an_object_goes_only_to_cells_that_can_reach_its_sides():
    both, whole = torch.cat([GRID, cell_grid(2, 2, "cpu")]), [0.0, 0, 1, 1]
    favoured = torch.tensor([0.9] * 16 + [0.1] * 4)
    assert max(assigned([whole], whole, favoured, both)) < 16
    assert set(assigned([whole], whole, favoured, both, reach=2)) == {16, 17, 18, 19}
    assert set(assigned([CORNER], CORNER, reach=1)) == {0, 1, 4, 5}  # where none can, all may try


def test_distribution_focal_loss_shares_a_distance_between_two_bins():
    logits = torch.tensor([0.1, 0.2, 0.3, 0.4]).log().expand(3, 4)
    loss = distribution_focal_loss(logits, torch.tensor([1.25, 2, 9]))
    wanted = [-0.75 * math.log(0.2) - 0.25 * math.log(0.3), -math.log(0.3), -math.log(0.4)]
    assert loss.tolist() == pytest.approx(wanted)


def predictions(box):
    boxes = torch.tensor(box).expand(1, 16, 4)
    logits, sides = (torch.zeros(1, 16, *s, requires_grad=True) for s in ((2,), (4, 8)))
    return Predictions(boxes, logits, sides, GRID[None])


def batch(*objects):
    return Batch.of(torch.zeros(1, 3, 32, 32), [np.reshape(objects, (-1, 6))])


def test_each_term_of_the_loss():
    # The boxes are concentric squares, so that CIoU is IoU: 0.25. Four cells have that quality.
    terms = loss_terms(predictions([0.125, 0.125, 0.375, 0.375]), batch([1, 0, 0, 16, 16, 0]))
    wanted = (32 * math.log(2), 0.75, math.log(8), 0.25)
    assert [term.item() for term in terms] == pytest.approx(wanted, rel=1e-3)


def test_an_image_without_objects_teaches_only_background():
    predicted = predictions([0.0, 0, 1, 1])
    loss, _ = detection_loss(predicted, batch())
    loss.backward()
    assert loss.item() == pytest.approx(0.5 * 32 * math.log(2))
    assert (predicted.logits.grad > 0).all() and not predicted.sides.grad.any()


def test_a_box_that_has_shrunk_to_a_point_has_a_finite_loss():
    loss, _ = detection_loss(predictions([0.25] * 4), batch([1, 0, 0, 16, 16, 0]))
    assert loss.isfinite()


def test_a_crowd_is_taught_as_neither_an_object_nor_background():
    predicted = predictions([0.0, 0, 0.5, 0.5])
    detection_loss(predicted, batch([1, 0, 0, 16, 16, 2]))[0].backward()
    untaught = (predicted.logits.grad[0] == 0).nonzero().tolist()
    assert untaught == [[0, 1], [1, 1], [4, 1], [5, 1]]
    assert (predicted.logits.grad >= 0).all() and not predicted.sides.grad.any()


def test_an_object_within_a_crowd_is_still_taught():
    predicted = predictions([0.0, 0, 0.5, 0.5])
    detection_loss(predicted, batch([1, 0, 0, 32, 32, 2], [1, 0, 0, 16, 16, 0]))[0].backward()
    assert (predicted.logits.grad[0, :, 1] < 0).nonzero().ravel().tolist() == [0, 1, 4, 5]
