"""What Explore shows is what the network computes."""

import base64
import json

import numpy as np
import pytest
import torch
from torch import nn

from convscope import InputError, Workspace, cli, explore_image, train
from convscope.architecture import Architecture, gallery
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.explain.heatmaps.explainer import explainer_of
from convscope.explain.heatmaps.explanation import Focus
from convscope.explain.heatmaps.methods import find_method
from convscope.explain.overlay import stretched
from convscope.explore.channel import ChannelStudy
from convscope.explore.flow import Flow
from convscope.explore.links import receptive_field
from convscope.explore.plan import IMAGE, plan_of
from convscope.explore.recording import output_of
from convscope.explore.scene import Explorer, Request
from convscope.explore.snapshots import FILE, MOMENTS, SnapshotRecorder, Snapshots
from convscope.explore.synthesis import Synthesis
from convscope.model import Blueprint, Model
from convscope.workspace.lookup import find_model

CAT = sample_photos()["cat"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("explore"))


@pytest.fixture(scope="module")
def cat():
    return read_image(CAT)


def untrained(*layers, shape=(3, 30, 38)):
    network = Architecture.from_data({"input": list(shape), "layers": [*layers, "classifier"]})
    return Model.untrained(Blueprint.of(network))


def values_of(tiles):
    levels = np.frombuffer(base64.b64decode(tiles["levels"]), np.uint8).reshape(-1, *tiles["sides"])
    low, high = (np.reshape(tiles[end], (-1, 1, 1)) for end in ("low", "high"))
    return low + levels / 255 * (high - low)


def steps_of(home, cat, starter):
    scene = Explorer(cat).scene(find_model(home, starter), Request(block="block2"))
    return scene["blocks"]["block2"]["steps"]


def test_maps_and_bars_are_the_networks_own(home, cat):
    model = find_model(home, "tiny-residual")
    scene = Explorer(cat).scene(model, Request())
    for name, tiles in scene["maps"].items():
        real = output_of(model.module, model.preprocessing.tensor(cat), name)[0, tiles["channels"]]
        assert np.abs(values_of(tiles) - real.numpy()).max() < real.max() / 400
    shown = [answer["probability"] for answer in scene["answers"]]
    assert shown == pytest.approx(model.probabilities(cat).tolist(), abs=1e-4)


@pytest.mark.parametrize(
    "block",
    [
        {"block": "conv", "kernel": 5, "stride": 2},
        {"block": "conv", "dilation": 2},
        {"block": "residual", "stride": 2, "repeat": 2},
        {"block": "pool", "mode": "average", "kernel": 3, "padding": 1},
        {"block": "pdconv", "kernel": 3},
        {"block": "upsample"},
    ],
    ids=str,
)
def test_a_receptive_field_is_where_the_gradient_reaches(block):
    model = untrained({"block": "conv", "channels": 32, "stride": 2}, block, "conv")
    plan = plan_of(model)
    last = list(plan.layers.values())[-1]
    for cell in ((0, 0), (3, 4), (last.sides[0] - 1, last.sides[1] - 2)):
        images = torch.randn(8, 3, 30, 38, generator=torch.Generator().manual_seed(0))
        output = output_of(model.module, images.requires_grad_(), last.name)
        output[:, :, *cell].sum().backward()
        rows, columns = images.grad.abs().sum((0, 1)).nonzero().T
        reached = (rows.min(), rows.max(), columns.min(), columns.max())
        assert receptive_field(plan.links, last.name, *cell)[IMAGE] == reached


def test_a_gate_reaches_everywhere_and_pooling_mixes_no_channels():
    _, gate, pool, _ = plan_of(untrained("conv", "se", "pool")).links
    assert (gate.reach.everywhere, gate.reach.mixes) == (True, True)
    assert (pool.reach.everywhere, pool.reach.mixes) == (False, False)


def test_heatmaps_are_those_of_layercam(home, cat):
    model = find_model(home, "tiny-residual")
    explainer = explainer_of(model)(model, cat)
    for name, ours in Flow(model, cat).heatmaps([5]).items():
        stock = explainer.heatmap(Focus(label=5), find_method("LayerCAM"), name).values
        assert np.corrcoef(stretched(ours.numpy(), (32, 32)).ravel(), stock.ravel())[0, 1] > 0.999


def test_a_block_shows_its_sum_its_gates_and_its_shuffle(home, cat):
    shortcut, _, branch, added, _ = steps_of(home, cat, "tiny-residual")
    assert added["title"] == "add"
    terms = values_of(shortcut["tiles"]) + values_of(branch["tiles"])
    assert values_of(added["tiles"]) == pytest.approx(terms, abs=0.1)
    (gates,) = (step for step in steps_of(home, cat, "tiny-se") if "sigmoid" in step["then"])
    assert len(gates["bars"]) == 32 and 0 < min(gates["bars"]) < max(gates["bars"]) < 1
    shuffle = steps_of(home, cat, "tiny-shuffle")[-1]
    assert shuffle["title"] == "shuffle channels"
    assert [int(32 * before) for _, before, _ in shuffle["wires"][:4]] == [0, 16, 1, 17]
    halves = steps_of(home, cat, "tiny-pdconv")[-1]["wires"]
    assert [source for source, _, _ in halves] == [0] * 16 + [1] * 16


@pytest.mark.parametrize("options", [{"stride": 2}, {"dilation": 2}, {"groups": 4}], ids=str)
def test_the_sliding_windows_numbers_add_up(cat, options):
    second = {"block": "conv", "channels": 8, "id": "second"} | options
    model = untrained({"block": "conv", "channels": 4}, second, shape=(3, 70, 20))
    scene = Explorer(cat).scene(model, Request(block="second"))
    window = scene["blocks"]["second"]["steps"][1]["window"]
    given, kernel = (torch.tensor(window[key])[None, None] for key in ("input", "kernel"))
    products = torch.conv2d(given, kernel, stride=window["stride"], dilation=window["dilation"])
    real = output_of(model.module, model.preprocessing.tensor(cat), "second.conv")
    real = real[0, window["channel"], window["corner"][0] :][:32]
    assert torch.allclose(products[0, 0] + torch.tensor(window["rest"]), real, atol=1e-3)
    assert torch.allclose(torch.tensor(window["output"]), real, atol=1e-3)
    assert window["others"] or np.abs(window["rest"]).max() < 1e-5


def test_switching_a_channel_off_equals_zeroing_it(home, cat):
    model = find_model(home, "tiny-plain")
    explorer = Explorer(cat)
    usual = explorer.scene(model, Request())
    channel = usual["maps"]["block4"]["channels"][0]
    scene = explorer.scene(model, Request(off=[("block4", channel)]))
    cut = Model.from_weights(model.blueprint, model.weights())
    cut.module.block5.conv.weight[:, channel] = 0
    shown = [answer["probability"] for answer in scene["answers"]]
    assert shown == pytest.approx(cut.probabilities(cat).tolist(), abs=1e-4)
    assert [one["before"] for one in scene["answers"]] == [
        one["probability"] for one in usual["answers"]
    ]
    with pytest.raises(InputError, match="no channel 64 in `block4`"):
        explorer.scene(model, Request(off=[("block4", 64)]))


def test_a_synthesised_image_excites_its_channel_more_than_any_photo(home):
    model = find_model(home, "tiny-plain")
    layer = plan_of(model).layers["block3"]

    def excitement(image, channel):
        return output_of(model.module, model.preprocessing.tensor(image), "block3")[
            0, channel
        ].mean()

    photos = [read_image(path) for path in sample_photos().values()]
    for channel in range(3):
        synthesis = Synthesis(model, layer, channel)
        while synthesis.progress < 1:
            synthesis.step(model)
        best = max(excitement(photo, channel) for photo in photos)
        assert excitement(synthesis.image, channel) > 2 * best


def test_the_best_patch_is_the_place_that_excites_the_channel():
    model = untrained({"block": "conv", "channels": 4, "id": "first"}, shape=(3, 16, 16))
    model.module.first.conv.weight.fill_(1)
    images = np.zeros((5, 16, 16, 3), np.uint8)
    images[3, 9:12, 2:5] = 255
    (patch,) = ChannelStudy(model, "first", 0, images).advance(model, 60)["patches"]
    pixels = np.asarray(read_image(base64.b64decode(patch.partition(",")[2])))
    assert pixels.shape == (3, 3, 3) and pixels.min() == 255


@pytest.mark.parametrize("name", ["tiny-yolo", "vit-small-32", "resnet20", "tiny-google2net"])
def test_every_kind_of_network_has_a_whole_scene(home, name):
    scene = explore_image(name, CAT, workspace=home).scene
    json.dumps(scene, allow_nan=False)
    assert len(scene["plan"]["stages"]) <= 9
    assert [layer for stage in scene["plan"]["stages"] for layer in stage] == list(scene["maps"])
    assert all(len(scene["blocks"][layer]["steps"]) > 1 for layer in scene["maps"])
    assert len(scene["heatmaps"]) == len(scene["answers"]) + 1


def test_snapshots_keep_small_networks_nearly_exactly(home, cat):
    model = find_model(home, "tiny-se")
    small, large = SnapshotRecorder(), SnapshotRecorder()
    wide = nn.Linear(1000, 1000)
    for progress in np.linspace(0, 1, 101).tolist():
        small(progress, model.module)
        large(progress, wide)
    moments = Snapshots.model_validate_json(json.dumps(small.state)).moments
    assert [one.progress for one in moments] == pytest.approx(MOMENTS)
    kept = moments[0].model(model.blueprint).probabilities(cat)
    assert torch.allclose(kept, model.probabilities(cat), atol=0.03)
    assert not large.state["moments"]
    with pytest.raises(InputError, match="damaged"):
        moments[0].model(Blueprint.of(gallery.load("tiny-plain")))


def test_a_run_keeps_moments_of_its_training(home, small_data, cat):
    (run,) = train("tiny-shuffle", small_data, epochs=3, batch=60, workspace=home)
    moments = Snapshots.model_validate_json(home.runs.read(run.id, FILE)).moments
    assert [one.progress for one in moments] == pytest.approx(MOMENTS, abs=0.03)
    model = find_model(home, run)
    explorer = Explorer(cat)
    first = explorer.scene(model, Request(), earlier=moments[0].model(model.blueprint))["maps"]
    last = explorer.scene(model, Request())["maps"]
    assert first["block5"]["channels"] == last["block5"]["channels"]
    assert first["block5"]["levels"] != last["block5"]["levels"]


def test_the_built_in_example_learns_to_see_the_cat(home, cat):
    model = find_model(home, "tiny-plain")
    first, *_, last = Snapshots.model_validate_json(
        home.runs.read("tiny-plain@cifar10", FILE)
    ).moments
    before, after = (one.model(model.blueprint).probabilities(cat)[3] for one in (first, last))
    assert before < 0.15 < after


def test_the_command_writes_one_file(tmp_path, capsys):
    file = tmp_path / "view.html"
    assert cli.run(["explore", "tiny-plain", str(CAT), "--out", str(file), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["layers"][0] == "stem"
    assert file.read_text("utf-8").startswith("<!doctype html>")
    assert cli.run(["explore", "tiny-plain", str(CAT), "--out", str(tmp_path / "a.png")]) == 2
    assert "must end in .html" in capsys.readouterr().err
