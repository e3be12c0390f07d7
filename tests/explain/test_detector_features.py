import copy
import json

import numpy as np
import pytest
import torch
from PIL import Image

from convscope import cli
from convscope.data.builtin import scenes
from convscope.data.letterbox import GROUND
from convscope.errors import InputError
from convscope.explain.features.channels import feature_maps, mean_activations
from convscope.explain.features.history import RedundancyHistory
from convscope.explain.features.redundancy import correlations_of
from convscope.explain.features.replacement import replacement_test
from convscope.explain.heatmaps.methods import GRAD_CAM, LAYER_CAM
from convscope.explain.heatmaps.pointing import pointing_game
from convscope.tasks import task_of


@pytest.fixture(scope="module")
def few_scenes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scenes, "COUNTS", {"train": 24, "val": 12, "test": 12})
        return scenes.generate()


def test_redundancy_covers_backbone_and_neck(capsys, scene, tmp_path):
    scene[0].save(tmp_path / "strip.png")
    assert cli.run(("redundancy", "tiny-pdnet", str(tmp_path / "strip.png"), "--json")) == 0
    layers = {one["layer"]: one for one in json.loads(capsys.readouterr().out)}
    assert {"stem", "sppf", "large"} < layers.keys() and layers["sppf"]["trained"]
    assert layers["up4"]["effective_rank"] == pytest.approx(layers["sppf"]["effective_rank"], 0.01)


def test_letterbox_margins_are_not_cells(detector, scene):
    """The scene is twice as wide as high, so half of the detector's input is margin."""
    maps = feature_maps(detector, scene[0]).by_layer["stem"]
    rows, columns = maps.layer.sides
    assert maps.sides == (rows // 2, columns)
    stored = detector.preprocessing.pixels(scene[0])  # as a data set keeps it, margins included
    for images in (np.asarray(scene[0])[None], stored[None]):
        stem = correlations_of(detector, images)[0]
        assert stem.count == rows // 2 * columns
        torch.testing.assert_close(stem.matrix, maps.correlations.matrix, atol=1e-3, rtol=0)
        means = mean_activations(detector, maps.layer, images)
        torch.testing.assert_close(means[0], maps.maps.mean((1, 2)), atol=1e-3, rtol=0)


@pytest.mark.parametrize("image", [Image.new("RGB", (900, 2)), Image.new("L", (9, 9), GROUND)])
def test_a_thin_or_grey_image_keeps_some_cells(detector, image):
    assert all(one.maps.numel() for one in feature_maps(detector, image).by_layer.values())


def test_history_is_recorded(detector, few_scenes):
    history = RedundancyHistory(detector.blueprint, few_scenes)
    history(0, copy.deepcopy(detector.module).train())
    assert "failure" not in history.state
    assert history.state["moments"][0]["layers"][0]["layer"] == "stem"


def test_replacing_twins_costs_map50(detector, few_scenes, shapes_data):
    intact, most = replacement_test(detector, few_scenes, shares=[0.9])
    val, task = few_scenes.splits["val"], task_of(detector.blueprint)
    score = task.evaluate(detector.module, val, detector.preprocessing)
    assert intact.accuracy == score.metrics["map50"] > 0.8 > 0.3 > most.accuracy
    with pytest.raises(InputError, match="does not know the classes"):
        replacement_test(detector, shapes_data)


def test_the_default_method_points_at_its_box(detector, few_scenes):
    found = pointing_game(detector, few_scenes.splits["test"], (LAYER_CAM, GRAD_CAM), most=20)
    assert found.objects == 20 and found.hits[LAYER_CAM] >= 0.9 > 0.2 > found.chance
    assert found.hits[LAYER_CAM] > found.hits[GRAD_CAM]
