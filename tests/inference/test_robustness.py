import csv

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import convscope
from convscope.inference.corruptions import CORRUPTIONS, fgsm_steps, shifted


@pytest.fixture(scope="module")
def found(lab, parent, int8):
    return convscope.measure_robustness([parent, int8], workspace=lab)


def test_every_curve_starts_from_the_runs_own_score_and_falls(found, parent):
    assert found.images == parent.test_images and found.corruptions == list(CORRUPTIONS)
    for key, corruption in CORRUPTIONS.items():
        curve = found.curve(parent.name, key)
        assert curve[corruption.clean] == parent.test_accuracy > min(curve.values())
    assert found.curve(parent.name, "fgsm")[8] < found.curve(parent.name, "noise")[8] - 0.1


def test_an_int8_model_faces_all_but_fgsm_and_the_result_says_so(found, int8):
    assert found.curve(int8.name, "blur")[0] == int8.test_accuracy
    assert not found.curve(int8.name, "fgsm") and "no gradients" in found.notes[0]


def test_a_models_curves_do_not_depend_on_its_company(found, parent):
    alone = convscope.measure_robustness(parent, corruptions=["noise"])
    assert alone.curve(parent.name, "noise") == found.curve(parent.name, "noise")


def test_fgsm_is_the_papers_step(lab, parent, small_data):
    model = convscope.load_model(parent)
    batch = lab.data.load(str(small_data)).splits["test"].take(np.arange(8))
    pixels = torch.tensor(batch.images).permute(0, 3, 1, 2).float().requires_grad_()
    logits = model.module(model.preprocessing.normalise(pixels))
    F.cross_entropy(logits, torch.tensor(batch.labels)).backward()
    wanted = (pixels + 4 * pixels.grad.sign()).clamp(0, 255).permute(0, 2, 3, 1).detach()
    (step,) = fgsm_steps(model, batch, [4])
    assert np.mean(step.images == wanted.numpy()) > 0.999


def test_boxes_move_with_a_shifted_image(scenes):
    batch = scenes.splits["test"].take(np.arange(1))
    (moved,) = shifted(None, batch, [3])
    step = round(0.03 * batch.images.shape[1])
    assert np.array_equal(moved.images[0, step:, step:], batch.images[0, :-step, :-step])
    np.testing.assert_allclose(moved.objects[0, 0, 1:3], batch.objects[0, 0, 1:3] + step)


def test_the_command_scores_detectors_and_writes_a_chart_or_a_table(command, tmp_path):
    words = ["robustness", "tiny-pdnet", "tiny-yolo", "--images", 4, "--only", "fgsm"]
    points = command(*words, "--out", tmp_path / "chart.svg")
    assert points[0]["score"] > 0.9 > points[4]["score"]
    assert "tiny-yolo" in (tmp_path / "chart.svg").read_text()
    command(*words, "--out", tmp_path / "points.csv")
    assert len(list(csv.DictReader((tmp_path / "points.csv").read_text().splitlines()))) == 10


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tiny-plain"], "not in this workspace"),
        (["tiny-pdnet", "tiny-plain"], "is for classification"),
        (["tiny-pdnet", "--only", "blurr"], "Did you mean `blur`"),
        (["tiny-pdnet", "--images", "0"], "at least one image"),
        (["tiny-pdnet", "--out", "chart.doc"], "must end in"),
    ],
)
def test_bad_input_is_refused(words, message, refusal):
    assert message in refusal("robustness", *words)
