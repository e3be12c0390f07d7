"""Compressed runs travel as files, and what a file says of its compression is checked."""

from io import BytesIO

import onnx
import pytest
import safetensors.torch
import torch
from onnx import helper, numpy_helper

from convscope.errors import InputError
from convscope.transforms.runtime import OnnxNetwork
from convscope.workspace.lookup import find_model
from convscope.workspace.run import BLUEPRINT, WEIGHTS
from convscope.workspace.run_file import add_run_file, run_bytes
from tests.compress.making import repacked


@pytest.mark.parametrize("which", ["reshaped", "int8"])
def test_it_predicts_the_same_after_import(lab, workspace, request, which):
    run, images = request.getfixturevalue(which), torch.randn(3, 3, 32, 32)
    arrived = add_run_file(workspace, BytesIO(run_bytes(lab, run)), "a")
    assert (arrived.structure, arrived.macs) == (run.structure, run.macs)
    assert torch.equal(
        find_model(workspace, arrived).logits(images), find_model(lab, run).logits(images)
    )


def first_change(position, value):
    return lambda blueprint: blueprint["transforms"][position]["changes"].__setitem__(0, value)


def widened(blueprint):
    """The same small weights, cut from layers that would take gigabytes to build."""
    blueprint["source"]["layers"][1]["channels"] = 4096
    blueprint["source"]["layers"][0]["channels"] = 4096


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (first_change(0, ["stem.conv", None, 2**30]), "cannot keep"),
        (first_change(0, ["stem.conv", None, -1]), "not valid"),
        (first_change(0, ["stem.nothing", None, 1]), "has no layer"),
        (first_change(0, ["stem.act", None, 1]), "cannot lose channels"),
        (first_change(0, ["stem'); import os #", None, 1]), "not valid"),
        (first_change(1, ["block.body.0.conv", 2**30]), "would add weights"),
        (lambda b: b.update(transforms=b["transforms"] * 100), "at most 16"),
        (lambda b: b["transforms"].insert(0, {"kind": "int8"}), "Nothing can follow INT8"),
        (lambda b: b["transforms"].append({"kind": "int8"}), "not an INT8 network"),
        (
            lambda b: b["transforms"].append({"kind": "exec"}),
            "`exec`, a method that .* does not have",
        ),
        (widened, "past the limit"),
    ],
)
def test_false_transforms_are_refused(lab, workspace, reshaped, change, reason):
    with pytest.raises(InputError, match=reason):
        add_run_file(workspace, repacked(run_bytes(lab, reshaped), BLUEPRINT, change), "a")
    assert all(run.shipped for run in workspace.runs.all())


def vast(graph):
    graph.initializer.append(numpy_helper.from_array(torch.tensor([10**6] * 2).numpy(), "sides"))
    graph.node.append(helper.make_node("ConstantOfShape", ["sides"], ["vast"]))


def linked(graph):
    graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    graph.initializer[0].external_data.add(key="location", value="weights.bin")


def looping(graph):
    graph.node.append(helper.make_node("Loop", [], ["y"], body=helper.make_graph([], "b", [], [])))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (vast, "far more memory"),
        (linked, "links to files"),
        (looping, "loops"),
        (lambda graph: graph.node.pop(0), "damaged"),
        (
            lambda graph: setattr(graph.output[0], "name", graph.node[-4].output[0]),
            "does not fit|damaged",
        ),
    ],
)
def test_a_false_int8_network_is_refused_before_it_runs(lab, workspace, int8, change, reason):
    model = onnx.load_model_from_string(find_model(lab, int8).module.content)
    change(model.graph)
    weights = safetensors.torch.save(OnnxNetwork(model.SerializeToString()).state_dict())
    with pytest.raises(InputError, match=reason):
        add_run_file(workspace, repacked(run_bytes(lab, int8), WEIGHTS, lambda _: weights), "a")
