"""A compressed run is right wherever a run can go, or is refused there."""

import runpy

import onnx
import pytest
import torch
from PIL import Image

import convscope
from convscope import cli
from convscope.analysis.viewing import viewing_graph
from convscope.architecture import gallery
from convscope.compress.method import layer_weights
from convscope.compress.options import make_compression
from convscope.errors import InputError
from convscope.jobs.kinds.compress.planning import CompressRequest
from convscope.jobs.kinds.train.planning import ExtendRequest, plan_study
from convscope.jobs.protocol import Orders
from convscope.jobs.timing import Latency, LatencyJob
from convscope.recipe import make_recipe
from convscope.studies.compression import Outcome
from convscope.transforms.runtime import OnnxNetwork
from convscope.workspace import Status
from convscope.workspace.lookup import blueprint_of, find_model
from convscope.workspace.run import WEIGHTS, Kind
from tests.compress.making import add, compress, planned, work

PHOTO = Image.effect_noise((32, 32), 60).convert("RGB")


def test_a_result_is_a_smaller_run_that_still_knows_its_task(lab, parent, reshaped, int8):
    assert (reshaped.kind, reshaped.parent, int8.parent) == (Kind.COMPRESS, parent.id, reshaped.id)
    assert (reshaped.budget, int8.budget) == ("6 epochs + 3 epochs",) * 2
    assert reshaped.macs < 0.6 * parent.macs and int8.file_bytes < 0.6 * reshaped.file_bytes
    assert reshaped.test_accuracy > parent.test_accuracy - 0.1 > 0.3
    assert int8.test_accuracy == pytest.approx(reshaped.test_accuracy, abs=0.04)
    assert lab.runs.get(parent.id) == parent
    results = convscope.compression_results(parent, workspace=lab)
    assert [each.run for each in results][:3] == [parent, reshaped, int8]


def test_costs_and_the_graph_are_those_of_the_reshaped_layers(lab, reshaped):
    model, summary = find_model(lab, reshaped), convscope.summarise(reshaped, workspace=lab)
    assert summary.params == reshaped.params == sum(p.numel() for p in model.module.parameters())
    assert [(la.id, la.shape[0]) for la in summary.layers[:2]] == [("stem", 12), ("block", 24)]
    assert sum(layer.macs for layer in summary.layers) == summary.macs
    graph = onnx.load_model_from_string(viewing_graph(model.blueprint)).graph
    drawn = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    assert all(drawn[name] == p.shape for name, p in model.module.named_parameters())


def test_a_reshaped_run_is_explained_and_exported_as_python(lab, reshaped, tmp_path):
    assert convscope.explain_image(reshaped, PHOTO, workspace=lab).predictions
    layers = convscope.measure_redundancy(reshaped, workspace=lab)
    assert [layer.channels for layer in layers] == [12, 24]
    path = convscope.export_model(reshaped, "python", tmp_path / "small.py", workspace=lab)
    images = torch.randn(2, 3, 32, 32)
    loaded = runpy.run_path(str(path))["load"]()
    assert torch.equal(loaded(images), find_model(lab, reshaped).logits(images))
    assert "convscope." not in path.read_text()


def test_a_reshaped_run_keeps_its_shape_when_it_trains_on(lab, reshaped):
    extended = work(lab, add(lab, ExtendRequest(reshaped, 0.2).plan(lab)[0]))
    assert (extended.status, extended.structure) == (Status.FINISHED, reshaped.structure)
    (moved,) = plan_study(lab, [reshaped], "fashion-mini", make_recipe(epochs=0.01))
    blueprint = find_model(lab, work(lab, add(lab, moved))).blueprint
    assert (blueprint.shape[0], len(blueprint.labels)) == (1, 10)
    assert blueprint.transforms == blueprint_of(lab, reshaped).transforms


def test_an_int8_run_is_its_onnx_file_everywhere(lab, int8, tmp_path):
    content = convscope.export_model(int8, "onnx", tmp_path / "a.onnx", workspace=lab).read_bytes()
    model = onnx.load_model_from_string(content)
    assert len(content) == int8.file_bytes and b"/tmp" not in content
    assert any(tensor.data_type == tensor.INT8 for tensor in model.graph.initializer)
    assert {"labels", "preprocessing"} <= {entry.key for entry in model.metadata_props}
    network = find_model(lab, int8).module
    assert isinstance(network, OnnxNetwork) and network.content == content
    many = network.session.run(None, {"images": torch.zeros(3, 3, 32, 32).numpy()})[0]
    assert len(many) == 3
    review = convscope.review_run(int8, workspace=lab)
    assert review.right.mean() == pytest.approx(int8.test_accuracy)
    (file,) = LatencyJob(blueprint_of(lab, int8), True, lab.runs.read(int8.id, WEIGHTS)).events(
        Orders
    )
    latency = Latency.model_validate_json(file.content)
    assert (latency.pytorch, latency.file_bytes) == (None, len(content))


def test_what_would_need_float_weights_or_a_description_is_refused(lab, reshaped, int8, tmp_path):
    out, recipe = tmp_path / "out.py", make_recipe()
    for attempt in (
        lambda: convscope.explain_image(int8, PHOTO, workspace=lab),
        lambda: convscope.measure_redundancy(int8, workspace=lab),
        lambda: convscope.export_model(int8, "python", out, workspace=lab),
        lambda: ExtendRequest(int8, 1).plan(lab)[0],
        lambda: plan_study(lab, [int8], "fashion-mini", recipe),
        lambda: list(LatencyJob(blueprint_of(lab, int8), True).events(Orders)),
    ):
        with pytest.raises(InputError, match="is an INT8 model"):
            attempt()
    for attempt in (
        lambda: convscope.export_model(reshaped, "yaml", out, workspace=lab),
        lambda: convscope.export_model(int8, "svg", out, workspace=lab),
        lambda: convscope.train(reshaped.id, workspace=lab),
    ):
        with pytest.raises(InputError, match="cannot express"):
            attempt()
    assert not out.exists()


def test_zeros_survive_a_stopped_recovery_and_are_not_called_faster(lab, parent):
    options, asked = {"weights": 0.7, "distil": True, "epochs": 1}, iter(range(10**6))
    whole, halted = compress(lab, parent, **options), planned(lab, parent, **options)
    halted = work(lab, halted, lambda: Orders(stop=next(asked) >= 5))
    assert halted.status is Status.STOPPED and 0 < halted.progress < 1
    assert lab.runs.read(work(lab, halted).id, WEIGHTS) == lab.runs.read(whole.id, WEIGHTS)
    weights = torch.cat(
        [w.flatten() for w in layer_weights(find_model(lab, whole).module).values()]
    )
    assert (weights == 0).float().mean() == pytest.approx(0.7, abs=0.001)
    assert (whole.macs, whole.params) == (parent.macs, parent.params)
    slow, quick = (
        Latency(onnx={"median_ms": ms, "low_ms": ms, "high_ms": ms}) for ms in (2.0, 1.0)
    )
    assert Outcome(whole, quick).faster_than(Outcome(parent, slow)) is None
    assert Outcome(whole, quick).speed_against(Outcome(parent, slow)) == "same speed"
    with pytest.raises(InputError, match="would fill in its zeroed weights"):
        ExtendRequest(whole, 1).plan(lab)[0]


def test_a_student_learns_from_its_teacher(lab, parent, monkeypatch):
    monkeypatch.setattr(
        "convscope.compress.methods.distillation.TEACHERS_SHARE", 1.0
    )  # and no labels
    layers = [
        {"block": "conv", "channels": 16, "stride": 2, "repeat": 2},
        "pool",
        "conv",
        "classifier",
    ]
    student = convscope.Architecture.from_data(
        {"name": "pupil", "layers": layers, "input": [3, 32, 32]}
    )
    run = compress(lab, parent, student, distil=True, epochs=5)
    assert (run.name, run.parent, run.budget) == ("pupil (distilled)", parent.id, "5 epochs")
    assert run.test_accuracy > 2 / len(blueprint_of(lab, run).labels)
    with pytest.raises(InputError, match="Distil, then prune"):
        CompressRequest(
            parent, make_compression(distil=True, channels=0.5), gallery.load("tiny-se")
        ).plan(lab)


def test_without_the_very_images_nothing_is_queued(workspace, small_data, capsys):
    assert cli.run(["compress", "tiny-residual"]) == 2
    assert "`cifar10` is not in this workspace" in capsys.readouterr().err
    assert cli.run(["compress", "tiny-residual", "--data", str(small_data)]) == 2
    assert "needs the very images" in capsys.readouterr().err
    assert all(run.shipped for run in workspace.runs.all())
