import json
import runpy
from zipfile import ZipFile

import numpy as np
import pytest
import torch

import convscope
from convscope import cli
from convscope.architecture import fit, gallery
from convscope.data.builtin import scenes
from convscope.data.dataset import SPLITS, DataSet
from convscope.data.images import read_image
from convscope.data.preprocessing import to_image
from convscope.errors import InputError
from convscope.export.onnx import onnx_bytes
from convscope.jobs.kinds.train.planning import plan_study
from convscope.model import Blueprint
from convscope.recipe import make_recipe
from convscope.studies.costs import COSTS
from convscope.studies.tables import rows_of
from convscope.tasks.detection.detecting import detect
from convscope.training.factory import make_training
from convscope.transforms.runtime import onnx_session
from tests.data.pictures import write_zip

SHIPPED = "tiny-pdnet@shapes-boxes"


@pytest.fixture(scope="module")
def shapes():
    return scenes.generate()


@pytest.mark.parametrize(
    ("name", "params", "gflops"),
    [
        ("yolov8n", 3_009_548, 8.10),
        ("yolov8n-pd1", 2_933_000, 7.947),
        ("yolov8n-pd2", 2_901_000, 7.844),
        ("yolov8n-pd3", 2_771_000, 7.740),
        ("pdnet", 2_396_000, 6.96),
    ],
)
def test_costs_are_the_papers(name, params, gflops):
    fitted = fit(gallery.load(name))
    assert fitted.params == pytest.approx(params, rel=2e-4)
    assert 2 * fitted.macs / 1e9 == pytest.approx(gflops, rel=1e-3)


@pytest.mark.parametrize(("size", "gflops"), [("s", 27), ("m", 76), ("l", 160)])
def test_larger_sizes_cost_what_table_3_says(size, gflops):
    assert round(2 * fit(gallery.load(f"pdnet-{size}")).macs / 1e9) == gflops


def training_on(eight, resume=None, **options):
    recipe = make_recipe(flip=False, progressive=False, precision="float32", **options)
    blueprint = Blueprint.for_data(gallery.load("tiny-pdnet"), eight.outline, 64)
    torch.manual_seed(0)
    return make_training(blueprint.build(training=True), blueprint, eight, recipe, 0, resume=resume)


@pytest.fixture
def eight(shapes):
    return DataSet(shapes.outline, dict.fromkeys(SPLITS, shapes.splits["train"].take(slice(8))))


def test_a_detector_overfits_eight_images(eight):
    training = training_on(eight, epochs=90)
    list(training.steps())
    assert training.evaluate(eight.splits["train"]).value > 0.95


def test_a_detector_resumes_exactly(eight):
    options = {"epochs": 4, "mosaic": 0.5, "zoom": 0.3, "colour": 0.2}
    whole = training_on(eight, **options)
    steps = whole.steps()
    next(steps), next(steps)
    resumed = training_on(eight, whole.checkpoint(), **options)
    list(steps), list(resumed.steps())
    torch.testing.assert_close(
        resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0
    )


def test_a_detector_goes_through_the_queue_compare_and_review(workspace, capsys):
    arguments = ["train", "tiny-pdnet", "--recipe", "fine-tune", "--data", "shapes", "--json"]
    assert cli.run([*arguments, "--epochs", "0.02"]) == 0
    (run,) = json.loads(capsys.readouterr().out)
    assert (run["data"], run["parent"], run["test_accuracy"]) == ("shapes-boxes", SHIPPED, None)
    assert run["test_map50"] > 0.5 and run["test_map50"] >= run["test_map75"] > 0

    entries = convscope.compare([run["id"]], map_kind="map75")
    assert entries[0].accuracy[0] == pytest.approx(100 * run["test_map75"])
    (row,) = rows_of(entries, COSTS["flops"])
    assert row["test_recall_percent"] == pytest.approx(100 * run["test_recall"])
    by_class = convscope.review_run(run["id"]).by_class
    assert np.mean([own["ap50"] for own in by_class]) == pytest.approx(run["test_map50"], abs=1e-3)


@pytest.mark.parametrize(
    ("networks", "data", "options", "reason"),
    [
        (["tiny-pdnet", "tiny-plain"], "shapes", {}, "Train them apart"),
        (["tiny-pdnet"], "fashion-mini", {}, "boxes"),
        (["tiny-plain"], "shapes-boxes", {}, "detect"),
        (["tiny-pdnet"], "shapes", {"mixup": 1}, "`mixup`"),
        (["tiny-plain"], "shapes", {"mosaic": 1}, "classifier cannot be trained with .*mosaic"),
    ],
)
def test_what_does_not_suit_the_task_is_refused(workspace, networks, data, options, reason):
    with pytest.raises(InputError, match=reason):
        plan_study(workspace, list(map(gallery.load, networks)), data, make_recipe(**options))


def test_a_detector_travels_as_a_run_file(workspace, tmp_path):
    convscope.export_model(SHIPPED, "run", path := tmp_path / "detector.convscope")
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files["manifest.json"])
    manifest["run"]["created"] = "2026-01-01T00:00:00Z"  # or it is known as the one that ships
    run = convscope.import_run(write_zip(path, files | {"manifest.json": json.dumps(manifest)}))
    assert not run.shipped and run.test_map50 == workspace.runs.get(SHIPPED).test_map50
    assert convscope.load_model(run).weights() == convscope.load_model(SHIPPED).weights()


def test_exports_give_the_apps_boxes(shapes, tmp_path):
    model, path = convscope.load_model(SHIPPED), tmp_path / "wide.png"
    crowded = (shapes.splits["test"].objects[..., 0] >= 0).sum(1).argmax()
    to_image(shapes.splits["test"].images[crowded]).resize((500, 430)).save(path)
    own = detect(model, read_image(path))
    assert len(own) >= 3

    convscope.export_model(SHIPPED, "python", tmp_path / "detector.py")
    exported = runpy.run_path(str(tmp_path / "detector.py"))
    found = exported["predict"](exported["load"](), path)
    assert [thing["label"] for thing in found] == [thing.label for thing in own]
    np.testing.assert_allclose([t["box"] for t in found], [t.box for t in own], atol=0.01)

    batch = model.preprocessing.tensor(read_image(path)).numpy()
    boxes, scores, selected = onnx_session(onnx_bytes(model)).run(None, {"images": batch})
    assert {(index, cell) for _, index, cell in selected} == {(t.index, t.cell) for t in own}
    left, top, across, down = model.preprocessing.placement(500, 430)
    for thing in own:
        box = (boxes[0, thing.cell] - [left, top] * 2) * ([500 / across, 430 / down] * 2)
        assert box.clip(0, [500, 430] * 2) == pytest.approx(thing.box, abs=0.05)
        assert scores[0, thing.index, thing.cell] == pytest.approx(thing.probability, abs=1e-4)
