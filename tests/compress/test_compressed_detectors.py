import math
from io import BytesIO

import numpy as np
import onnx
import pytest
import torch
from torchvision.ops import box_iou

from convscope.analysis.summary import summarise
from convscope.architecture import gallery
from convscope.blocks.detect import Predictions
from convscope.compress.methods.distillation import Distillation
from convscope.compress.options import make_compression
from convscope.compress.plan import compressed
from convscope.data.dataset import SPLITS, DataSet
from convscope.data.preprocessing import to_image
from convscope.errors import InputError
from convscope.explain.probing.layers import survey_of
from convscope.jobs.kinds.compress.planning import CompressRequest
from convscope.model import Blueprint
from convscope.recipe import make_recipe
from convscope.studies.compression import Outcome
from convscope.tasks.detection.detecting import detect
from convscope.tasks.detection.distillation import distillation_loss
from convscope.training.factory import make_training
from convscope.workspace.lookup import find_model
from convscope.workspace.run import BLUEPRINT
from convscope.workspace.run_file import add_run_file, run_bytes
from tests.compress.making import compress, repacked

SHIPPED = "tiny-yolo@shapes-boxes"


@pytest.fixture(scope="module")
def scene(lab):
    test = lab.data.load("shapes-boxes").splits["test"]
    return to_image(test.images[(test.objects[..., 0] >= 0).sum(1).argmax()])


@pytest.fixture(scope="module")
def int8_detector(lab):
    return compress(lab, lab.runs.get(SHIPPED), int8=True)


@pytest.mark.parametrize("name", ["tiny-pdnet", "poss-detector"])
def test_a_cut_detector_costs_less_and_gives_outputs_of_the_same_shapes(name):
    whole = Blueprint.of(gallery.load(name), (3, 64, 64))
    cut = compressed(whole, make_compression(channels=0.4, low_rank=0.3))
    assert summarise(cut).macs < 0.7 * summarise(whole).macs
    outputs = (one.build().eval()(torch.zeros(1, 3, 64, 64)) for one in (whole, cut))
    assert all(ours.shape == theirs.shape for ours, theirs in zip(*outputs, strict=True))


def test_a_detector_teaches_only_one_that_predicts_as_it_does(lab, parent):
    for teacher, student, reason in (
        (lab.runs.get(SHIPPED), "tiny-se", "a classifier needs one class an image"),
        (lab.runs.get(SHIPPED), "yolov8n", "5 bins, and `yolov8n` with .* 16 bins"),
        (parent, "tiny-yolo", "a detector needs boxes"),
    ):
        with pytest.raises(InputError, match=reason):
            CompressRequest(teacher, make_compression(distil=True), gallery.load(student)).plan(lab)


def test_the_gap_between_detectors_on_a_case_worked_by_hand():
    def two_cells(boxes, logits):
        sides = torch.zeros(1, 2, 4, 3)
        return Predictions(torch.tensor([boxes]), torch.tensor([logits])[..., None], sides, None)

    whole, half = [0, 0, 1.0, 1], [0, 0, 0.5, 1]
    teacher = two_cells([whole, whole], [20.0, -20])
    assert distillation_loss(teacher, teacher, 4) == pytest.approx(0, abs=1e-5)
    assert distillation_loss(two_cells([whole, half], [20.0, -20]), teacher, 4) < 1e-5  # background
    gap = distillation_loss(two_cells([half, whole], [0.0, -20]), teacher, 4)
    assert gap == pytest.approx(0.5 * math.log(2) + 7.5 * 0.5)


def test_a_detector_learns_from_a_teacher_alone(lab, monkeypatch):
    monkeypatch.setattr("convscope.compress.methods.distillation.TEACHERS_SHARE", 1.0)
    teacher, data = find_model(lab, SHIPPED), lab.data.load("shapes-boxes")
    four = DataSet(data.outline, dict.fromkeys(SPLITS, data.splits["train"].take(slice(4))))
    student = Blueprint.for_data(
        gallery.load("tiny-pdnet"), data.outline, teacher.blueprint.shape[1]
    )
    recipe = make_recipe(epochs=50, flip=False, progressive=False, precision="float32")
    torch.manual_seed(0)
    training = make_training(
        student.build(training=True),
        student,
        four,
        recipe,
        0,
        wrap_objective=Distillation().objective(student, teacher),
    )
    list(training.steps())
    assert training.evaluate(four.splits["train"]).value > 0.8


def test_an_int8_detector_finds_its_parents_boxes(lab, int8_detector, scene):
    before, after = (Outcome(run, None) for run in (lab.runs.get(SHIPPED), int8_detector))
    assert after.accuracy > 98 and after.scores["mAP50:95"] > before.scores["mAP50:95"] - 5
    assert "points of mAP50:95" in after.against(before)
    ours, theirs = (detect(find_model(lab, run), scene) for run in (int8_detector, SHIPPED))
    overlaps = box_iou(*(torch.tensor([one.box for one in found]) for found in (ours, theirs)))
    assert len(ours) == len(theirs) >= 3 and overlaps.amax(1).min() > 0.9
    assert [theirs[twin].label for twin in overlaps.argmax(1)] == [one.label for one in ours]
    graph = onnx.load_model_from_string(find_model(lab, int8_detector).module.content).graph
    assert [output.name for output in graph.output] == ["boxes", "scores", "selected"]


def test_it_travels_as_a_run_file_and_is_not_explained(lab, workspace, int8_detector, scene):
    content = run_bytes(lab, int8_detector)

    def drop_a_class(blueprint):
        blueprint["labels"].pop()
        blueprint["source"]["classes"] -= 1

    with pytest.raises(InputError, match="does not fit its images or classes"):
        add_run_file(workspace, repacked(content, BLUEPRINT, drop_a_class), "a")
    arrived = find_model(workspace, add_run_file(workspace, BytesIO(content), "a"))
    ours, theirs = detect(arrived, scene), detect(find_model(lab, int8_detector), scene)
    np.testing.assert_allclose([one.box for one in ours], [one.box for one in theirs])
    with pytest.raises(InputError, match="is an INT8 model"):
        survey_of(arrived)
