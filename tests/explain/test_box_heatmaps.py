"""A detector's heatmaps: they are stock grad-cam's, and they lie on their boxes."""

import copy
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import pytorch_grad_cam as stock
import torch
from PIL import Image, ImageOps
from torchvision.ops import box_iou

import convscope
from convscope.architecture import gallery
from convscope.errors import InputError
from convscope.explain.heatmaps.explainer import explainer_of
from convscope.explain.heatmaps.explanation import Focus
from convscope.explain.heatmaps.methods import GRAD_CAM, LAYER_CAM
from convscope.explain.heatmaps.pointing import peak
from convscope.explain.heatmaps.tasks.detection import BoxExplainer, suited_methods
from convscope.explain.probing.layers import survey_of
from convscope.explain.probing.replay import Replay
from convscope.explain.probing.scales import Scales
from convscope.model import Blueprint, Model
from convscope.tasks.detection.detecting import detect

STOCK = {
    "Grad-CAM": stock.GradCAM, "Grad-CAM++": stock.GradCAMPlusPlus, "HiResCAM": stock.HiResCAM,
    "XGrad-CAM": stock.XGradCAM, "LayerCAM": stock.LayerCAM, "EigenCAM": stock.EigenCAM,
}  # fmt: skip
EVERY_BOX = Focus(confidence=0)


class Logits(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = copy.deepcopy(network).requires_grad_(True)

    def forward(self, images):
        return self.network(images)[1]


def number_of(found, box):
    overlaps = box_iou(torch.tensor([box]).float(), torch.tensor([one.box for one in found]))[0]
    assert overlaps.max() > 0.6
    return int(overlaps.argmax()) + 1


def test_the_boxes_are_the_detectors_own(detector, scene):
    ours, theirs = BoxExplainer(detector, scene[0]).detections(), detect(detector, scene[0])
    assert [(one.label, one.cell) for one in ours] == [(one.label, one.cell) for one in theirs]
    assert sorted(one.label for one in ours) == ["square", "square", "triangle"]


@pytest.mark.parametrize(
    ("box", "method", "layer"),
    [
        *((box, one, "stage4") for box in (None, 2) for one in suited_methods(bool(box))),
        *((None, one, "small") for one in suited_methods(one_box=False)),
        *((None, LAYER_CAM, layer) for layer in ("sppf", "join3", "stage4.merge.conv")),
    ],
)
def test_a_map_is_stock_grad_cams_without_the_letterbox(detector, scene, box, method, layer):
    found = BoxExplainer(detector, scene[0]).explain(Focus(box=box), method, layer)
    ours = found.heatmap
    clean = Logits(detector.module)
    with STOCK[method.name](clean, [clean.network.get_submodule(ours.layer.name)]) as cam:
        target = [lambda logits: sum(logits[one.cell, one.index] for one in found.boxes)]
        theirs = cam(detector.preprocessing.tensor(scene[0]).contiguous(), target)[0]
    margin = len(theirs) // 4
    assert not ours.blank
    assert ours.values == pytest.approx(theirs[margin:-margin], abs=0.01)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_boxs_own_heat_falls_on_it_however_the_photo_is_turned(scene, tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    scene[0].resize((1280, 640)).save(path := tmp_path / "photo.jpg", exif=exif)
    for name in ("small", "large"):
        mask = Image.new("L", (1280, 640))
        mask.paste(1, tuple(10 * edge for edge in scene[1][name]))
        mask.info["exif"] = exif.tobytes()
        left, top, right, bottom = known = ImageOps.exif_transpose(mask).getbbox()
        number = number_of(convscope.explain_image("tiny-pdnet", path).predictions, known)
        convscope.explain_image("tiny-pdnet", path, box=number).save(tmp_path / "map.npy")
        heat = np.load(tmp_path / "map.npy")
        assert heat.shape == ((1280, 640) if orientation > 4 else (640, 1280))
        across, down = np.multiply(peak(heat), heat.shape[::-1])
        assert left < across < right and top < down < bottom
        assert heat[top:bottom, left:right].mean() > 2 * heat.mean()


def test_threads_that_share_one_kept_run_each_get_their_own_boxs_map(detector, scene):
    def map_of(explainer, box):
        return explainer.heatmap(Focus(box=box), layer="join3").values

    boxes = [1, 2, 3] * 4
    alone = [map_of(BoxExplainer(detector, scene[0]), box) for box in boxes[:3]]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(partial(map_of, BoxExplainer(detector, scene[0])), boxes))
    assert np.stack(together) == pytest.approx(np.stack(alone * 4), abs=1e-4)
    assert not np.allclose(alone[0], alone[1], atol=0.1)


def test_plain_grad_cam_lights_the_other_square_too_and_says_so(detector, scene):
    explainer, (left, top, right, bottom) = BoxExplainer(detector, scene[0]), scene[1]["large"]
    focus = Focus(box=number_of(explainer.detections(), scene[1]["small"]))
    own, plain = explainer.explain(focus), explainer.explain(focus, GRAD_CAM)
    scale = own.heatmap.values.shape[1] // 128
    other = np.s_[scale * top : scale * bottom, scale * left : scale * right]
    assert own.heatmap.values[other].max() < 0.1 < 0.3 < plain.heatmap.values[other].max()
    assert own.heat_inside > plain.heat_inside
    assert not own.doubts and "lights up whatever looks like" in plain.doubts[0]


def test_the_layers_offered_are_those_that_a_gradient_reaches(scene):
    detector = Model.untrained(Blueprint.of(gallery.load("tiny-yolo"), (3, 64, 64)))
    scales = Scales(detector)
    replay = Replay(detector, detector.preprocessing.tensor(scene[0]), lambda result: result[1])
    cells = replay.result[1].shape[1]
    for scale in ("small", "medium", "large"):
        own = torch.tensor([scales.of(cell) == scale for cell in range(cells)])
        assert own.sum() == survey_of(detector).layer(scale).cells
        weights = own.float().repeat_interleave(len(detector.labels))
        layers = survey_of(detector).layers
        assert scales.feeding({scale}) == [
            layer for layer in layers if replay.gradient(layer.name, weights).any()
        ]
    assert scales.feeding({"small"})[-1].name == "small"


def test_a_layer_that_does_not_feed_a_box_is_refused(detector, scene):
    explainer = BoxExplainer(detector, scene[0])
    focus = Focus(box=number_of(explainer.detections(), scene[1]["small"]))
    with pytest.raises(InputError, match="`large` does not feed this box"):
        explainer.heatmap(focus, layer="large")
    assert not explainer.heatmap(focus, layer="stage3.spread").blank


def test_a_smaller_box_gets_a_finer_layer():
    scales = Scales(Model.untrained(Blueprint.of(gallery.load("tiny-yolo"), (3, 256, 256))))
    chosen = [scales.own_layer("large", (side / 256) ** 2).name for side in (128, 64, 32, 16, 1)]
    assert chosen == ["large", "medium", "small", "stage2", "stem"]
    assert scales.own_layer("small", 1).name == "small"


@pytest.mark.parametrize(("last", "expected"), [("sppf", "last"), ("conv", "after")])
def test_all_boxes_are_shown_at_the_sppf_or_the_backbones_end(made_of, photo, last, expected):
    model = made_of(
        {"block": "conv", "channels": 8, "stride": 2, "id": "fine"},
        {"block": "conv", "channels": 8, "stride": 2},
        {"block": last, "channels": 8, "id": "last"},
        {"block": "conv", "channels": 8, "id": "after"},
        {"block": "upsample", "id": "up"},
        {"block": "concat", "from": ["up", "fine"], "id": "small"},
        {"block": "conv", "channels": 8, "stride": 2, "id": "large"},
        {"block": "detect", "hidden": 8, "from": ["small", "large"]},
    )
    explainer = BoxExplainer(model, photo)
    assert [layer.name for layer in explainer.usual_layers(EVERY_BOX)] == [expected, "small"]
    assert not explainer.heatmap(EVERY_BOX).blank
    assert "leaves out" in explainer.explain(EVERY_BOX, LAYER_CAM, "large").doubts[0]


def test_a_dead_path_is_passed_over_and_named(detector, scene):
    network = copy.deepcopy(detector.module)
    network.mix4.merge.conv.weight.zero_()
    explainer = BoxExplainer(Model(detector.blueprint, network), scene[0])
    found = (explainer.scales.of(one.cell) for one in explainer.detections(0))
    fine = Focus(0, box=list(found).index("small") + 1)
    (doubt,) = explainer.explain(fine, layer="sppf").doubts
    assert "no gradient from this box reaches `sppf`" in doubt
    network.large.spread.conv.weight.zero_()
    passed = BoxExplainer(Model(detector.blueprint, network), scene[0]).explain(EVERY_BOX)
    assert not passed.heatmap.blank and passed.heatmap.layer.name != "sppf"
    assert "no gradient from these boxes reaches `sppf`" in passed.doubts[0]


def test_no_detection_is_a_message_and_the_plain_image(detector, scene):
    empty = Image.new("RGB", (600, 300), (40, 50, 70))
    found = BoxExplainer(detector, empty).explain(Focus())
    assert not found.predictions and found.heatmap.blank and found.overlay() == empty
    assert "Nothing is found above a confidence of 0.5" in found.doubts[0]
    assert "The surest box is" in BoxExplainer(detector, scene[0]).explain(Focus(1)).doubts[0]


def test_another_detector_explains_its_own_box_on_the_same_object(detector, model_of, scene):
    ours, theirs = (BoxExplainer(one, scene[0]) for one in (detector, model_of("tiny-yolo")))
    for box in scene[1].values():
        focus = Focus(box=number_of(ours.detections(), box))
        assert theirs.counterpart(ours, focus) == Focus(box=number_of(theirs.detections(), box))
    blind = BoxExplainer(detector, Image.new("RGB", scene[0].size))
    assert blind.counterpart(ours, Focus(box=1)) is None


def test_the_task_chooses_the_explainer(detector, model_of):
    assert explainer_of(detector) is BoxExplainer is not explainer_of(model_of("tiny-plain"))
