import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from convscope.api.adding import add_model
from convscope.errors import InputError
from convscope.explain.heatmaps.explainer import explainer_of
from convscope.export.onnx import onnx_bytes
from convscope.resources import ASSETS
from convscope.transforms.runtime import onnx_session
from convscope.workspace.lookup import find_model

PHOTO = Image.open(ASSETS / "photos" / "cat.jpg")
node = helper.make_node


def save(path, nodes, shape, constants, opset=13, **options):
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    ends = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, s)
        for n, s in [("x", shape), ("y", None)]
    ]
    graph = helper.make_graph(nodes, "test", ends[:1], ends[1:], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    content = model.SerializeToString()
    onnx.save(model, path, **options)
    return onnx_session(content)


def random(*shape):
    return np.random.randn(*shape).astype(np.float32) / 4


def test_a_file_from_tensorflow_with_channels_last_and_a_fixed_batch(tmp_path, workspace):
    nodes = [
        node("Transpose", ["x"], ["a"], perm=[0, 3, 1, 2]),
        node("Conv", ["a", "w"], ["b"], strides=[2, 2], auto_pad="SAME_UPPER"),
        node("Clip", ["b", "low", "high"], ["c"]),
        node("MaxPool", ["c"], ["d"], kernel_shape=[3, 3], strides=[2, 2], pads=[0, 0, 1, 1]),
        node("Transpose", ["d"], ["e"], perm=[0, 2, 3, 1]),
        node("Reshape", ["e", "flat"], ["f"]),
        node("MatMul", ["f", "m"], ["g"]),
        node("Add", ["g", "bias"], ["h"]),
        node("Softmax", ["h"], ["y"]),
    ]
    constants = {"w": random(6, 3, 3, 3), "m": random(144, 5), "bias": random(5)}
    constants |= {"low": np.array(0, "f"), "high": np.array(6, "f"), "flat": np.array([4, 144])}
    side_file = {"save_as_external_data": True, "location": "tf.onnx.data", "size_threshold": 500}
    session = save(tmp_path / "tf.onnx", nodes, [4, 16, 24, 3], constants, **side_file)
    run = add_model(tmp_path / "tf.onnx", "tf")
    model = find_model(workspace, "tf")

    images = torch.randn(4, 3, 16, 24)
    (expected,) = session.run(None, {"x": images.permute(0, 2, 3, 1).numpy()})
    np.testing.assert_allclose(model.logits(images[:3]).softmax(1), expected[:3], atol=1e-5)
    assert (run.input, run.params) == ((3, 16, 24), 162 + 725)
    assert run.macs == 162 * 8 * 12 + 720
    assert model.blueprint.resized(run.input, 7).build()(images).shape == (4, 7)
    assert explainer_of(model)(model, PHOTO).heatmap().values.max() > 0.9

    (tmp_path / "tf.onnx.data").unlink()
    with pytest.raises(InputError, match="in another file"):
        add_model(tmp_path / "tf.onnx", "again")


def test_an_old_file_with_computed_shapes_and_an_operator_left_to_the_runtime(tmp_path, workspace):
    nodes = [
        node("Conv", ["x", "w"], ["a"], pads=[1, 1, 1, 1]),
        node("Softsign", ["a"], ["b"]),
        node("LRN", ["b"], ["c"], size=3),
        node("Conv", ["c", "v"], ["d"]),
        node("ReduceMean", ["d"], ["e"], axes=[2, 3]),
        node("Shape", ["e"], ["shape"]),
        node("Slice", ["shape"], ["flat"], starts=[0], ends=[2]),
        node("Reshape", ["e", "flat"], ["y"]),
    ]
    constants = {"w": random(6, 1, 3, 3), "v": random(4, 6, 1, 1)}
    session = save(tmp_path / "old.onnx", nodes, ["N", 1, "H", "W"], constants, opset=9)
    run = add_model(tmp_path / "old.onnx", "old", input="1x12x12")
    images = torch.randn(3, 1, 12, 12)
    (expected,) = session.run(None, {"x": images.numpy()})
    np.testing.assert_allclose(find_model(workspace, "old").logits(images), expected, atol=1e-5)
    assert run.macs == (54 + 24) * 144
    assert "Softsign" in run.settings["notes"][0]


def test_an_exported_file_comes_back_with_its_labels_and_heatmap(add, tmp_path, workspace):
    run, _ = add("residual", labels=list("abcdefghij"), mean=0.4, std=0.3, crop=0.875)
    original = find_model(workspace, run)
    (tmp_path / "own.onnx").write_bytes(onnx_bytes(original))
    returned = add_model(tmp_path / "own.onnx", "returned")
    model = find_model(workspace, returned)
    assert (model.labels, model.preprocessing) == (original.labels, original.preprocessing)
    assert returned.macs == run.macs
    heatmaps = [explainer_of(one)(one, PHOTO).heatmap().values for one in (model, original)]
    np.testing.assert_allclose(*heatmaps, atol=1e-3)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("Relu", ["x"], ["y"])], "Only classifiers"),
        ([node("Magic", ["x"], ["y"], domain="vendor")], "Magic"),
        ([], "not an ONNX file"),
    ],
)
def test_what_is_no_standard_classifier_is_refused(nodes, message, tmp_path):
    images = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, 8, 8])
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "test", [images], [output])
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), tmp_path / "bad.onnx")
    with pytest.raises(InputError, match=message):
        add_model(tmp_path / "bad.onnx", "bad")


def test_a_quantised_file_is_counted_and_exported_again(tmp_path, workspace):
    nodes = [
        node("DynamicQuantizeLinear", ["x"], ["a", "scale", "zero"]),
        node("ConvInteger", ["a", "w", "zero"], ["b"]),
        node("Cast", ["b"], ["c"], to=TensorProto.FLOAT),
        node("Mul", ["c", "scale"], ["d"]),
        node("ReduceMean", ["d"], ["y"], axes=[2, 3], keepdims=0),
    ]
    weights = {"w": np.random.randint(0, 9, (4, 3, 3, 3), np.uint8)}
    original = save(tmp_path / "int8.onnx", nodes, [1, 3, 8, 8], weights)
    run = add_model(tmp_path / "int8.onnx", "int8")
    assert run.macs == 108 * 36
    image = random(1, 3, 8, 8)
    exported = onnx_session(onnx_bytes(find_model(workspace, run)))
    expected = original.run(None, {"x": image})
    np.testing.assert_allclose(exported.run(None, {"images": image}), expected, rtol=1e-5)
