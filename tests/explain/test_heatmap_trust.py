"""Doubts, faithfulness, the pointing game, hiding a box, and the overlay."""

import copy
import csv
import io
from dataclasses import replace
from statistics import fmean
from zipfile import ZipFile

import numpy as np
import pytest
import torch
from PIL import Image

from convscope.data.preprocessing import to_image
from convscope.errors import InputError
from convscope.explain.heatmaps import faithfulness
from convscope.explain.heatmaps.explanation import USUAL, Focus
from convscope.explain.heatmaps.methods import (
    ABLATION_CAM,
    EIGEN_CAM,
    GRAD_CAM,
    LAYER_CAM,
    METHODS,
    find_method,
)
from convscope.explain.heatmaps.pointing import pointing_game
from convscope.explain.heatmaps.quick import heatmap_overlay
from convscope.explain.heatmaps.tasks.classification import ClassExplainer
from convscope.explain.overlay import overlay
from convscope.explain.saving import archive
from convscope.model import Model


@pytest.fixture
def brightness(made_of):
    """Makes a network whose maps are the image's brightness, and whose classes weigh them."""

    def make(*weights):
        conv = {"block": "conv", "channels": 1, "kernel": 1, "id": "light"}
        blueprint = made_of(conv, {"block": "classifier", "id": "head"}).blueprint
        network = copy.deepcopy(Model.untrained(blueprint).module)
        next(network.light.parameters()).fill_(1)
        network.head.linear.weight.copy_(torch.tensor(weights).repeat(5)[:, None])
        network.head.linear.bias.zero_()
        return Model(blueprint, network)

    return make


def lamp(size, box):
    image = Image.new("RGB", size)
    image.paste("white", box)
    return image


def only_doubt(explainer, *arguments, **options):
    (doubt,) = explainer.explain(*arguments, **options).doubts
    return doubt


@pytest.mark.parametrize(
    ("size", "box"), [((1600, 200), (1500, 0, 1600, 50)), ((300, 900), (0, 800, 60, 900))]
)
def test_the_overlay_lines_up_to_the_corners_whatever_the_shape(brightness, size, box):
    image = lamp(size, box)
    values = ClassExplainer(brightness(1, -1), image).heatmap(Focus(label=0)).values
    heat = np.asarray(overlay(image, values, opacity=1).convert("L"))
    y, x = np.unravel_index(heat.argmax(), heat.shape)
    assert heat.shape == size[::-1]
    assert box[0] <= x < box[2] and box[1] <= y < box[3]


def test_a_small_image_is_enlarged_for_a_report(model_of):
    assert heatmap_overlay(model_of("tiny-plain"), lamp((32, 16), (0, 0, 8, 8)), 3).size == (
        256,
        128,
    )


def test_each_blank_map_gets_its_reason(brightness):
    explainer = ClassExplainer(brightness(1, -1), lamp((16, 16), (0, 0, 4, 4)))
    assert explainer.explain(Focus(label=0)).doubts == []
    assert "than against it" in only_doubt(explainer, Focus(label=1))
    assert "same everywhere" in only_doubt(
        ClassExplainer(explainer.model, Image.new("RGB", (9, 9)))
    )
    assert "no gradient" in only_doubt(ClassExplainer(brightness(0, 0), explainer.image))


def test_a_transformers_last_block_is_blank_with_its_reason(model_of, photo):
    explainer = ClassExplainer(model_of("timm:vit_tiny_patch16_224", 224), photo)
    assert "class token" in only_doubt(explainer, layer="blocks.11")


def test_a_map_that_every_class_shares_is_called_class_blind(brightness):
    assert "class-blind" in only_doubt(
        ClassExplainer(brightness(2, 1), lamp((16, 16), (0, 0, 4, 4)))
    )


@pytest.mark.parametrize("bias", [5, -5])
def test_ablation_lights_the_evidence_whatever_the_sign_of_the_score(brightness, bias):
    model = brightness(1, -1)
    model.module.head.linear.bias.fill_(bias)
    explainer = ClassExplainer(model, lamp((16, 16), (0, 0, 4, 4)))
    assert explainer.logits[0] * bias > 0
    found = explainer.explain(Focus(label=0), ABLATION_CAM)
    assert found.heatmap.values[:4, :4].min() > 0.99 and not found.heatmap.values[5:].any()
    assert not found.doubts
    assert explainer.heatmap(Focus(label=1), ABLATION_CAM).blank  # the lamp counts against it


def test_road_prefers_the_true_map_to_random_and_to_its_opposite(brightness):
    explainer = ClassExplainer(brightness(5, -5), lamp((16, 16), (2, 2, 7, 7)))
    heatmap = explainer.heatmap(Focus(label=0))
    assert (heatmap.values == 0).mean() > 0.8  # ties, with which the library alone gives NaN
    found = faithfulness.check(explainer, heatmap)
    assert found.beats_random and found.road > 0.02
    assert faithfulness.road(explainer, heatmap, 1 - heatmap.values) < 0


def test_shuffling_changes_grad_cam_but_not_eigencam(shapes_model, shapes_data):
    changes = []
    for pixels in shapes_data.splits["test"].images[:6]:
        explainer = ClassExplainer(shapes_model, to_image(pixels))
        changes.append(faithfulness.check(explainer, explainer.heatmap()).all_layers_shuffled)
    assert fmean(changes) < 0.5
    eigen = faithfulness.check(explainer, explainer.heatmap(USUAL, EIGEN_CAM))
    assert eigen.last_layer_shuffled == pytest.approx(1) and not eigen.follows_weights


def test_a_trained_network_points_at_the_shapes(shapes_model, shapes_data):
    split = shapes_data.splits["test"].sample(100)
    found = pointing_game(shapes_model, split, [LAYER_CAM], "block4")
    assert found.hits[LAYER_CAM] > 0.8 and 0.1 < found.chance < 0.3
    elsewhere = replace(split, boxes=np.roll(split.boxes, 1, axis=0))
    assert pointing_game(shapes_model, elsewhere, [LAYER_CAM], "block4").hits[LAYER_CAM] < 0.6


def test_hiding_the_evidence_changes_the_prediction_and_hiding_the_rest_does_not(brightness):
    explainer = ClassExplainer(brightness(5, -5), lamp((64, 16), (48, 0, 64, 8)))
    torch.testing.assert_close(
        explainer.probabilities_without((0, 0.6, 1, 1)), explainer.logits.softmax(0)
    )
    torch.testing.assert_close(
        explainer.probabilities_without((0.7, 0, 1, 0.6)), torch.full((10,), 0.1)
    )


def test_the_archive_holds_overlays_and_inert_predictions(model_of, photo):
    explainer = ClassExplainer(model_of("tiny-plain"), photo)
    explanation = explainer.explain()
    zipped = ZipFile(io.BytesIO(archive({"=1+1.jpg": explanation, "../up.png": explanation})))
    assert zipped.namelist() == ["01-1-1.png", "02-up.png", "predictions.csv"]
    first, _ = csv.DictReader(io.StringIO(zipped.read("predictions.csv").decode()))
    assert (first["image"], first["label_1"]) == ("'=1+1.jpg", explanation.predictions[0].label)
    assert Image.open(zipped.open("02-up.png")).size == photo.size


def test_methods_are_found_however_they_are_spelt():
    assert find_method("gradcam") is find_method("Grad_CAM") is GRAD_CAM
    assert find_method("GradCAMPlusPlus") is find_method("grad-cam++") is METHODS["Grad-CAM++"]


def test_a_network_without_maps_is_refused(made_of, photo):
    with pytest.raises(InputError, match="no feature map larger than 1×1"):
        ClassExplainer(made_of("classifier"), photo).heatmap()
