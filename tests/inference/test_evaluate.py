import numpy as np
import pytest
from sklearn import metrics

import convscope
from convscope.data.dataset import DataSet
from convscope.data.images import read_image
from convscope.inference.evaluation import Evaluation
from convscope.inference.matching import ClassMatch
from convscope.inference.selection import Selection
from convscope.model import Blueprint, Model
from convscope.workspace.reviews import images_to_score
from tests.data.pictures import write_folder, write_zip


@pytest.mark.parametrize("kind", ["parent", "reshaped", "int8"])
def test_a_run_on_its_own_data_repeats_its_stored_score(kind, small_data, request):
    run = request.getfixturevalue(kind)
    found = convscope.evaluate(run, small_data)
    assert (found.accuracy, found.images, found.notes) == (run.test_accuracy, run.test_images, [])
    assert convscope.review_run(run).scores == found.scores


def test_a_shipped_detector_repeats_its_stored_scores(workspace, command):
    run = workspace.runs.get("tiny-pdnet@shapes-boxes")
    found = command("evaluate", "tiny-pdnet", "--data", "shapes", "--curves")
    for metric in run.task_info.metrics:
        assert found[metric.key] == pytest.approx(run.score(metric.key), abs=1e-4)
    assert found["images"] == run.test_images
    assert np.mean(found["curves"][0]["precision"]) == pytest.approx(found["classes"][0]["ap50"])


def test_without_a_test_split_every_image_is_scored_as_scikit_learn_would(
    parent, shape_files, tmp_path
):
    found = convscope.evaluate(parent, write_zip(tmp_path / "a.zip", shape_files))
    model = convscope.load_model(parent)
    truth = [model.labels.index(name.split("/")[0]) for name in shape_files]
    shares = np.stack([model.probabilities(read_image(file)) for file in shape_files.values()])
    value = found.as_data(curves=True)
    wanted = {
        "images": 60,
        "accuracy": metrics.accuracy_score(truth, shares.argmax(1)),
        "top5": metrics.top_k_accuracy_score(truth, shares, k=5),
        "f1": metrics.f1_score(truth, shares.argmax(1), average="macro"),
        "auc": metrics.roc_auc_score(truth, shares, multi_class="ovr"),
        "average_precision": metrics.average_precision_score(truth, shares),
    }
    assert {key: value[key] for key in wanted} == pytest.approx(wanted)
    assert 0.3 < value["accuracy"] < 1
    assert (
        value["confusion"]["counts"] == metrics.confusion_matrix(truth, shares.argmax(1)).tolist()
    )
    curve = value["curves"][0]
    area = metrics.auc(curve["false_positive_rate"], curve["true_positive_rate"])
    assert area == pytest.approx(value["classes"][0]["auc"])


def test_classes_are_matched_by_name_and_the_rest_are_listed(parent, shape_files, tmp_path):
    labels = convscope.load_model(parent).labels
    folders = {"star": "STAR", "circle": "circle", "bar": "a comet"}
    files = {
        f"{folders[name.split('/')[0]]}/{name.split('/')[1]}": content
        for name, content in shape_files.items()
        if name.split("/")[0] in folders
    }
    folder = write_folder(tmp_path / "some", files)
    value = convscope.evaluate(parent, folder).as_data()
    rows = convscope.predict(parent, [folder / "STAR", folder / "circle"])
    assert value["accuracy"] == np.mean([f"/{row.label}/" in row.file.lower() for row in rows])
    assert (value["images"], value["left_out"]) == (len(rows), len(files) - len(rows))
    assert value["only_in_data"] == ["a comet"]
    assert set(value["only_in_model"]) == set(labels) - {"star", "circle"}


def test_a_few_images_of_one_class_can_be_scored(parent, shape_files, tmp_path, command):
    stars = dict([item for item in shape_files.items() if item[0].startswith("star")][:2])
    found = command("evaluate", parent.id, "--data", write_folder(tmp_path / "few", stars))
    assert (found["images"], found["split"], found["auc"]) == (2, "all", None)


def test_classes_without_names_go_by_position_and_imagenets_by_their_ids(lab, parent, small_data):
    data = lab.data.load(str(small_data))
    model = convscope.load_model(parent)
    nameless = Model(model.blueprint.resized(model.blueprint.shape, 6), model.module)
    found = Evaluation.of(nameless, Selection.of(data, "test"))
    assert found.accuracy == parent.test_accuracy and "in the order" in found.notes[0]

    outline = data.outline.model_copy(update={"classes": ("n01443537", "tench", "n0")})
    imagenet = Model(Blueprint.of("torchvision:resnet18"), model.module)
    assert ClassMatch.of(imagenet, DataSet(outline, data.splits)).numbers.tolist() == [1, 0, -1]


def test_a_detectors_classes_are_matched_by_name_too(scenes):
    model = convscope.load_model("tiny-pdnet")
    data = scenes
    test = data.splits["test"].take(np.arange(30))
    last = len(data.classes) - 1
    test.objects[..., 0] = np.where(test.objects[..., 0] < 0, -1, last - test.objects[..., 0])
    outline = data.outline.model_copy(update={"classes": ("comet", *data.classes[::-1][1:])})
    reversed_ = DataSet(outline, dict.fromkeys(data.splits, test))
    found = Evaluation.of(model, Selection.of(reversed_, "test"))
    assert found.map50 > 0.95 and found.images == 30
    assert [row["label"] for row in found.by_class] == list(data.classes[:-1])
    assert (found.match.only_in_data, found.match.only_in_model) == (("comet",), data.classes[-1:])


def test_scoring_a_runs_training_images_is_pointed_out(parent, small_data):
    found = convscope.evaluate(parent, small_data, split="all")
    assert found.images == 1440 and "trained or validated on 1,200" in found.notes[0]


def test_a_run_is_scored_with_or_without_copies_as_it_was(lab, parent, small_data):
    data = lab.data.load(str(small_data))
    report = data.report.model_copy(update={"test_copies": (3, 5)})
    copied = DataSet(data.outline, data.splits, report)
    for images in (238, 240):
        run = parent.model_copy(update={"test_images": images})
        assert len(images_to_score(copied, None, run)) == images
    assert len(images_to_score(copied, None, None)) == 240


def test_deep_images_are_brought_into_the_models_range(lab, small_data):
    data = lab.data.load(str(small_data))
    dim = DataSet(data.outline.model_copy(update={"value_range": (0, 500)}), data.splits)
    images = Selection.of(dim, "val").in_range((0, 1000)).split.images[:5]
    np.testing.assert_allclose(images, data.splits["val"].images[:5] / 2, atol=0.51)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        ("tiny-plain", "shapes", "knows none of the classes of `shapes`"),
        ("tiny-plain", "shapes-boxes", "has boxes"),
        ("tiny-pdnet", "fashion-mini", "needs boxes"),
        ("tiny-plain", "nowhere", "no data set or folder"),
    ],
)
def test_data_that_does_not_suit_is_refused(model, data, message, refusal):
    assert message in refusal("evaluate", model, "--data", data)
