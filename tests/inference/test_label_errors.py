from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

import convscope
from convscope.data.dataset import DataSet
from convscope.inference.evaluation import LabelErrors
from convscope.inference.selection import Selection
from convscope.tasks.classification.label_errors import leave_one_out
from tests.data.pictures import class_files, write_zip


def test_the_closed_form_equals_fitting_without_each_image():
    features = torch.randn(30, 5)
    labels = torch.arange(30).clamp(max=20) % 3
    points = np.column_stack([torch.nn.functional.normalize(features - features.mean(0)), [1] * 30])
    weights = (10 / np.bincount(labels))[labels]
    for row, found in enumerate(leave_one_out(features, labels)):
        rest = np.arange(30) != row
        ridge = Ridge(fit_intercept=False).fit(points[rest], np.eye(3)[labels][rest], weights[rest])
        np.testing.assert_allclose(found, ridge.predict(points[[row]])[0], atol=1e-4)


def test_wrong_labels_in_any_split_come_first(workspace):
    data = workspace.data.load("fashion-mini")
    splits = {name: split.take(np.arange(400)) for name, split in data.splits.items()}
    for split in splits.values():
        split.labels[:10] = (split.labels[:10] + 5) % 10
    model = convscope.load_model("tiny-shuffle@fashion-mini")
    found = LabelErrors.of(model, Selection.of(DataSet(data.outline, splits)))
    first = [found.searched.positions[suspect.row] for suspect in found.suspects[:30]]
    planted = [split for split, row in first if row < 10]
    assert len(planted) >= 22 and set(planted) == set(splits)


def test_a_detector_disputes_a_missing_box_and_a_wrong_class(scenes):
    data = scenes
    test = data.splits["test"].take(np.arange(12))
    test.objects[3, 0, 0] = -1
    test.objects[7, 0, 0] = (test.objects[7, 0, 0] + 1) % len(data.classes)
    selection = Selection.of(replace(data, splits=dict.fromkeys(data.splits, test)), "val")
    found = LabelErrors.of(convscope.load_model("tiny-pdnet"), selection)
    reasons = {suspect.row: suspect.reason for suspect in found.suspects}
    assert reasons.keys() == {3, 7}
    assert "without a box" in reasons[3] and "looks like" in reasons[7]


@pytest.mark.parametrize("kind", ["parent", "int8"])
def test_relabelling_makes_a_new_version_and_leaves_the_run_whole(
    kind, lab, small_data, request, command
):
    run = request.getfixturevalue(kind)
    first, second = command("review", run.id, "--label-errors")[:2]
    change = f"{first['image']}={first['suggested']}"
    kept = command("relabel", run.id, "--set", change, "--leave-out", second["image"])
    old, new = lab.data.load(str(small_data)), lab.data.load(kept["name"])
    wanted = old.class_counts.sum(0)
    for label, step in ((first["label"], -1), (first["suggested"], 1), (second["label"], -1)):
        wanted[old.classes.index(label)] += step
    assert new.class_counts.sum(0).tolist() == wanted.tolist()
    assert command("review", run.id)["accuracy"] == run.test_accuracy


def test_images_are_named_by_their_files(tmp_path, refusal):
    files = class_files({"cat": 6, "dog": 6})
    files["dog/0-0.jpg"] = files.pop("dog/1-0.jpg")
    archive = write_zip(tmp_path / "pets.zip", files)
    name = convscope.relabel(archive, {"0-1.jpg": "dog"}, leave_out=["cat/0-0.jpg"], name="clean")
    assert convscope.load_data(name).class_counts.sum(0).tolist() == [4, 7]
    assert "2 images called" in refusal("relabel", archive, "--leave-out", "0-0.jpg")
    assert "no image `0-9.jpg`" in refusal("relabel", archive, "--leave-out", "0-9.jpg")
    assert "no class `fox`" in refusal("relabel", archive, "--set", "0-1.jpg=fox")
    assert "IMAGE=CLASS" in refusal("relabel", archive, "--set", "0-1.jpg")
    assert "Nothing" in refusal("relabel", archive)
