"""Each method's map is the one that stock grad-cam gives on a clean copy of the network."""

import copy

import numpy as np
import pytest
import pytorch_grad_cam as stock
import timm
import torch
from pytorch_grad_cam.ablation_layer import AblationLayer, AblationLayerVit

from convscope.architecture import gallery
from convscope.explain.heatmaps.explanation import Focus
from convscope.explain.heatmaps.methods import EIGEN_CAM, GRAD_CAM, GUIDED, METHODS
from convscope.explain.heatmaps.tasks.classification import ClassExplainer, default_layer
from convscope.model import Blueprint, Model

STOCK = {
    "Grad-CAM": stock.GradCAM, "Grad-CAM++": stock.GradCAMPlusPlus, "HiResCAM": stock.HiResCAM,
    "XGrad-CAM": stock.XGradCAM, "LayerCAM": stock.LayerCAM, "Score-CAM": stock.ScoreCAM,
    "Ablation-CAM": stock.AblationCAM, "EigenCAM": stock.EigenCAM, "Guided Grad-CAM": stock.GradCAM,
}  # fmt: skip


def tokens_as_maps(tokens):
    return tokens[:, 1:].reshape(len(tokens), 4, 4, -1).permute(0, 3, 1, 2)


def stock_map(model, image, method, layer, class_index, reshape=None):
    clean = copy.deepcopy(model.module).requires_grad_(True)
    for module in clean.modules():
        if isinstance(module, torch.nn.ReLU):
            module.inplace = False
    options = {}
    if method.name == "Ablation-CAM":
        options["ablation_layer"] = AblationLayerVit() if reshape else AblationLayer()
    # The library's Ablation-CAM is inverted for a negative score, unless that is shifted.
    shift = 2 * max(0, -model.logits(image)[0, class_index].item())
    with STOCK[method.name](clean, [clean.get_submodule(layer)], reshape, **options) as cam:
        values = cam(image, [lambda logits: logits[class_index] + shift])[0]
    if method is GUIDED:
        values *= np.abs(stock.GuidedBackpropReLUModel(clean)(image.clone(), class_index)).sum(2)
    return values


def assert_matches(model, photo, method, layer=None, reshape=None):
    """For the likeliest class whose map is not blank. Blank ones must be blank in both."""
    image = model.preprocessing.tensor(photo).contiguous()
    explainer = ClassExplainer(model, photo)
    for guess in explainer.predictions(10):
        ours = explainer.heatmap(Focus(label=guess.index), method, layer)
        theirs = stock_map(model, image, method, ours.layer.name, guess.index, reshape)
        assert ours.blank == (not theirs.any())
        if not ours.blank:
            assert np.corrcoef(ours.values.ravel(), theirs.ravel())[0, 1] >= 0.999
            return
    pytest.fail("every map was blank")


@pytest.fixture(scope="module")
def vit():
    torch.manual_seed(0)
    network = timm.create_model("vit_tiny_patch16_224", img_size=64, depth=3, num_classes=10)
    return Model(Blueprint.of("timm:vit_tiny_patch16_224", (3, 64, 64), 10), network)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("starter", gallery.names("starters"))
def test_starters(model_of, photo, starter, method):
    assert_matches(model_of(starter), photo, METHODS[method])


@pytest.mark.parametrize("method", METHODS)
def test_resnet18(model_of, photo, method):
    layer = "layer2.1" if METHODS[method].slow else None  # it has a quarter of the channels
    assert_matches(model_of("timm:resnet18", 96), photo, METHODS[method], layer)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("layer", [None, "blocks.1"])
def test_a_transformer(vit, photo, method, layer):
    assert_matches(vit, photo, METHODS[method], layer, tokens_as_maps)


def test_a_transformers_default_is_before_its_last_attention(vit):
    assert (default_layer(vit).name, default_layer(vit).sides) == ("blocks.2.norm1", (4, 4))


@pytest.mark.parametrize("layer", ["layer3", "layer3.0.conv1", "conv1"])
def test_any_module_can_be_the_layer(model_of, photo, layer):
    assert_matches(model_of("timm:resnet18", 96), photo, GRAD_CAM, layer)


def test_a_relu_in_place_after_the_layer_changes_nothing(model_of, photo):
    model = model_of("timm:resnet18", 96)
    assert model.module.act1.inplace
    assert_matches(model, photo, GRAD_CAM, "bn1")


@pytest.mark.parametrize("method", ["Grad-CAM", "Ablation-CAM"])
def test_a_link_that_skips_the_layer_is_kept(made_of, photo, method):
    model = made_of(
        {"block": "conv", "channels": 8, "id": "early"},
        {"block": "conv", "channels": 8, "id": "middle"},
        {"block": "concat", "from": ["early", "middle"]},
        {"block": "conv", "channels": 8},
        "classifier",
    )
    assert_matches(model, photo, METHODS[method], "middle")


def test_eigencam_of_more_cells_than_channels(model_of, photo):
    assert_matches(model_of("tiny-plain"), photo, EIGEN_CAM, "stem")
