import copy
import json

import pytest

from convscope import cli
from convscope.data.builtin import scenes
from convscope.errors import InputError
from convscope.explain.features.history import RedundancyHistory
from convscope.explain.features.replacement import replacement_test
from convscope.explain.heatmaps.methods import GRAD_CAM, LAYER_CAM
from convscope.explain.heatmaps.pointing import box_pointing_game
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
    found = box_pointing_game(detector, few_scenes.splits["test"], (LAYER_CAM, GRAD_CAM), 20)
    assert found.boxes == 20 and found.hits[LAYER_CAM] >= 0.9 > 0.2 > found.chance
    assert found.hits[LAYER_CAM] > found.hits[GRAD_CAM]
