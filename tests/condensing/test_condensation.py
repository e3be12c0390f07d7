import json

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from torch import nn

import convscope
from convscope import cli
from convscope.architecture import Architecture, build, fit, gallery
from convscope.data.store import DataStore
from convscope.jobs.kinds.train.job import make_job
from convscope.jobs.kinds.train.planning import ExtendRequest, plan_study
from convscope.jobs.protocol import File, Orders
from convscope.model import Blueprint, weights_of
from convscope.recipe import make_recipe
from convscope.training.condensation import Condensation, MaskedConv
from convscope.training.connections import Connections
from convscope.training.factory import make_training
from convscope.workspace.run import WEIGHTS

# Its widths do not divide evenly, and its layers prune in 3, 2, 0 and 1 stages.
SMALL = Architecture.from_data({
    "input": [3, 16, 16],
    "layers": [
        {"block": "conv", "channels": 14, "stride": 4},
        {"block": "condense", "growth": 4, "id": "grouped"},
        {"block": "condense", "growth": 5, "separable": True, "groups": 2, "condensation": 3},
        {"block": "learned-groups", "channels": 20, "condensation": 1},
        "condensed-classifier",
    ],
})  # fmt: skip


@pytest.fixture(scope="module")
def data(small_data, tmp_path_factory):
    return DataStore(tmp_path_factory.mktemp("store")).load(small_data)


def connections(callback):
    return Connections.model_validate(callback.state)


def start(data, resume=None, **options):
    blueprint = Blueprint.for_data(SMALL, data.outline, 16)
    recipe = make_recipe(epochs=1, precision="float32", device="cpu", **options)
    torch.manual_seed(0)
    network = blueprint.build(training=True)
    return make_training(network, blueprint, data, recipe, 0, resume=resume)


@pytest.mark.parametrize(
    ("name", "classes", "params"),
    [("condensenet", 10, 516_202), ("condensenet", 100, 552_292), ("condensenext-v2", 10, 450_346)],
)
def test_parameters_are_those_of_the_condensed_network(name, classes, params):
    assert fit(gallery.load(name).replace(classes=classes)).params == params


@pytest.mark.parametrize(
    ("name", "macs", "operations"),
    [("condensenet", 62_377_888, 65.81), ("condensenext-v2", 55_840_672, 59.27)],
)
def test_the_papers_operations_are_macs_with_activations_and_pooling(name, macs, operations):
    network, values = build(gallery.load(name)).eval(), []
    for module in network.modules():
        if isinstance(module, nn.ReLU | nn.ReLU6 | nn.AvgPool2d | nn.AdaptiveAvgPool2d):
            module.register_forward_pre_hook(lambda _, x: values.append(x[0].numel()))
    network(torch.zeros(1, 3, 32, 32))
    assert fit(gallery.load(name)).macs == macs
    assert (macs + sum(values)) / 1e6 == pytest.approx(operations, abs=0.006)


def test_other_networks_get_no_callback(data):
    blueprint = Blueprint.for_data(gallery.load("tiny-plain"), data.outline)
    assert make_training(blueprint.build(), blueprint, data, make_recipe(), 0).callbacks == []


def test_inputs_go_in_even_stages_over_the_first_half():
    network = build(SMALL)
    callback, counts = Condensation(network, fresh=True), {}
    for progress in (0, 0.16, 0.17, 0.26, 0.34, 0.49, 0.5, 0.9):
        callback(progress, network)
        counts[progress] = [set(layer.kept().sum(1)) for layer in connections(callback).layers]
    assert counts[0] == counts[0.16] == [{14}, {18}, {23}, {20}]
    assert counts[0.17] == [{11}, {18}, {23}, {20}]
    assert counts[0.26] == [{11}, {12}, {23}, {20}]
    assert counts[0.34] == counts[0.49] == [{8}, {12}, {23}, {20}]
    assert counts[0.5] == counts[0.9] == [{4}, {6}, {23}, {10}]
    record = connections(callback)
    assert record.moments == pytest.approx([0, 1 / 6, 1 / 4, 1 / 3, 1 / 2])
    replayed = [record.layers[0].kept(moment).sum(1)[0] for moment in record.moments]
    assert replayed == [14, 11, 11, 8, 4]


def test_each_group_keeps_its_inputs_of_largest_l1_norm():
    network = build(SMALL)
    callback = Condensation(network, fresh=True)
    weights = network.grouped.gather.learned.weight.detach().numpy().copy()
    callback(1, network)
    kept = network.grouped.gather.learned.select.index.view(4, 4).tolist()
    strongest = [np.abs(group).sum((0, 2, 3)).argsort()[-4:] for group in np.split(weights, 4)]
    assert kept == np.sort(strongest).tolist()
    assert kept == [row.nonzero()[0].tolist() for row in connections(callback).layers[0].kept()]


@pytest.mark.parametrize("optimiser", ["muon", "sgd"])
def test_the_condensed_network_gives_the_outputs_of_the_masked_one(data, optimiser):
    training, images = start(data, optimiser=optimiser), torch.randn(8, 3, 16, 16)
    for _ in training.steps():
        if training.progress == 1:
            first, second = (n.grouped.gather.learned for n in training.learn.gradients.networks)
            assert isinstance(first, MaskedConv) and first.mask.sum() == second.mask.sum() == 16
            masked = training.network.eval()(images)
    rebuilt = training.blueprint.build().eval()
    rebuilt.load_state_dict(weights_of(training.network))
    torch.testing.assert_close(rebuilt(images), masked)
    assert masked.std(0).min() > 1e-3


@pytest.mark.parametrize("moment", [0.2, 1])
def test_a_run_resumes_exactly(data, moment):
    unbroken, checkpoint = start(data), None
    for _ in unbroken.steps():
        if checkpoint is None and unbroken.progress >= moment:
            checkpoint = unbroken.checkpoint()
    resumed = start(data, resume=checkpoint)
    list(resumed.steps())
    expected = weights_of(unbroken.network)
    torch.testing.assert_close(weights_of(resumed.network), expected, rtol=0, atol=0)
    assert connections(resumed.callbacks[0]) == connections(unbroken.callbacks[0])


def carried_out(workspace, planned):
    workspace.runs.add([planned], None)
    run = planned[0]
    for event in make_job(workspace, run, workspace.data, 1).events(Orders):
        if isinstance(event, File):
            workspace.runs.write(run.id, event.name, event.content)
        else:
            workspace.runs.update(run.id, event.changes)
    return workspace.runs.get(run.id)


def test_a_finished_run_is_drawn_and_extended(workspace, small_data, tmp_path, capsys):
    recipe = make_recipe(epochs=1, size=16, precision="float32")
    run = carried_out(workspace, plan_study(workspace, [SMALL], str(small_data), recipe)[0])
    weights = safetensors.torch.load_file(workspace.runs.path(run.id, WEIGHTS))
    assert cli.run(["connections", run.id, "--json", "--out", str(tmp_path / "matrix.png")]) == 0
    first = json.loads(capsys.readouterr().out)[0]
    assert first["kept"] == weights["grouped.gather.learned.select.index"].view(4, 4).tolist()
    assert Image.open(tmp_path / "matrix.png").size == (4 * 23, 4 * 11)
    assert convscope.load_model(run.id).probabilities(Image.new("RGB", (9, 9))).isfinite().all()

    child = carried_out(workspace, ExtendRequest(run, 0.5).plan(workspace)[0])
    before, after = (convscope.learned_connections(each) for each in (run, child))
    assert after.inherited and np.array_equal(before.matrix(), after.matrix())

    assert cli.run(["connections", "tiny-plain@cifar10"]) == 2
    assert "has learned no connections" in capsys.readouterr().err
