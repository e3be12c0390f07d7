"""The ways in which the obvious use of grad-cam goes wrong."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from convscope.data.preprocessing import to_image
from convscope.errors import InputError
from convscope.explain.heatmaps.explanation import USUAL, Focus
from convscope.explain.heatmaps.methods import ABLATION_CAM, EIGEN_CAM, GUIDED, METHODS, SCORE_CAM
from convscope.explain.heatmaps.tasks.classification import ClassExplainer, default_layer
from convscope.explain.probing.layers import survey_of
from convscope.model import Model, weights_of


def fingerprint(network):
    modules = [
        (name, id(module), module.training, len(module._forward_hooks), "forward" in vars(module))
        for name, module in network.named_modules()
    ]
    gradients = [(one.requires_grad, one.grad) for one in network.parameters()]
    return modules, gradients, {k: v.numpy().tobytes() for k, v in weights_of(network).items()}


def flops(call):
    with FlopCounterMode(display=False) as counter:
        call()
    return counter.get_total_flops()


def test_200_concurrent_calls_give_200_right_maps(model_of):
    model, random = model_of("tiny-residual"), np.random.default_rng(0)
    images = list(map(to_image, random.integers(0, 256, (10, 32, 32, 3), np.uint8)))
    methods = [method for method in METHODS.values() if method is not SCORE_CAM]

    def explain(call):
        method, image = methods[call % len(methods)], images[call % 10]
        return ClassExplainer(model, image).heatmap(Focus(label=call % 5), method).values

    alone = [explain(call) for call in range(40)]
    with ThreadPoolExecutor(8) as pool:
        for call, values in enumerate(pool.map(explain, range(200))):
            np.testing.assert_allclose(values, alone[call % 40], atol=1e-3)


def test_500_calls_leave_memory_flat_and_the_model_unchanged(model_of, photo):
    model, sizes = model_of("tiny-residual"), []
    before, image = fingerprint(model.module), photo.resize((32, 32))
    for method in METHODS.values():
        ClassExplainer(model, image).heatmap(USUAL, method)
    gc.disable()  # what a call made must go when it ends, not when the collector comes
    try:
        for call in range(500):
            ClassExplainer(model, image).heatmap(Focus(label=call % 10))
            sizes.append(psutil.Process().memory_info().rss)
    finally:
        gc.enable()
    assert sizes[-1] - sizes[50] < 10e6
    assert fingerprint(model.module) == before


def test_a_frozen_network_works_even_without_gradients(model_of, photo):
    model = model_of("tiny-plain")
    assert not any(parameter.requires_grad for parameter in model.module.parameters())
    with torch.no_grad():
        assert not ClassExplainer(model, photo).heatmap().blank
        assert not ClassExplainer(model, photo).heatmap(USUAL, GUIDED).blank


@pytest.mark.parametrize("method", [SCORE_CAM, ABLATION_CAM])
def test_an_index_error_is_not_swallowed_and_cancels_cleanly(model_of, photo, method):
    model, told = model_of("tiny-plain"), []
    before, explainer = fingerprint(model.module), ClassExplainer(model, photo)

    def cancel(done):
        if done > 0.3:
            raise IndexError

    with pytest.raises(IndexError):
        explainer.heatmap(USUAL, method, progress=cancel)
    assert fingerprint(model.module) == before
    again = explainer.heatmap(USUAL, method, progress=told.append)
    assert told == sorted(told) and told[0] < 0.1 and told[-1] == 1
    np.testing.assert_array_equal(
        again.values, ClassExplainer(model, photo).heatmap(USUAL, method).values
    )


def test_a_module_that_runs_twice_is_refused(model_of, photo):
    explainer = ClassExplainer(model_of("torchvision:resnet18"), photo)
    with pytest.raises(InputError, match=r"runs `layer1\.0\.relu` more than once"):
        explainer.heatmap(layer="layer1.0.relu")


def test_a_map_of_one_cell_is_never_the_default_and_is_explained(model_of, photo):
    explainer = ClassExplainer(model_of("timm:resnet18", 32), photo)
    assert default_layer(explainer.model).sides == (4, 4)
    assert all(layer.cells > 1 for layer in survey_of(explainer.model).layers)
    (doubt,) = explainer.explain(layer="layer4").doubts
    assert "blank" in doubt and "1×1" in doubt


def test_eigencam_is_said_to_ignore_the_class(model_of, photo):
    explainer = ClassExplainer(model_of("tiny-plain"), photo)
    first, second = (explainer.heatmap(Focus(label=index), EIGEN_CAM) for index in (0, 1))
    np.testing.assert_array_equal(first.values, second.values)
    assert "class-blind" in explainer.explain(method=EIGEN_CAM).doubts[0]


def test_only_the_layers_after_the_target_run_again(model_of, photo):
    model = model_of("tiny-residual")
    explainer = ClassExplainer(model, photo)
    explainer.heatmap(Focus(label=0))
    whole, head = flops(lambda: model.logits(explainer.input)), 2 * 128 * 10
    assert (
        flops(lambda: explainer.heatmap(Focus(label=1))) == 2 * head
    )  # with weight gradients, three
    assert flops(lambda: explainer.heatmap(USUAL, ABLATION_CAM)) < whole


def test_score_cam_holds_few_masked_images_at_once(model_of, photo, monkeypatch):
    held, upsample = [], nn.UpsamplingBilinear2d.forward
    monkeypatch.setattr(
        nn.UpsamplingBilinear2d,
        "forward",
        lambda self, maps: held.append(maps.shape[1]) or upsample(self, maps),
    )
    ClassExplainer(model_of("tiny-plain"), photo).heatmap(USUAL, SCORE_CAM)
    assert sum(held) == 128 and max(held) <= 8


def test_a_network_that_cannot_be_traced_works(model_of, photo):
    class Branching(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = nn.Conv2d(3, 8, 3), nn.Conv2d(8, 10, 3)

        def forward(self, x):
            x = self.first(x).relu_()
            return (self.second(x) if x.sum() > 0 else x).mean((2, 3))

    torch.manual_seed(0)
    explainer = ClassExplainer(Model(model_of("timm:resnet18").blueprint, Branching()), photo)
    assert not explainer.heatmap(USUAL, METHODS["LayerCAM"], "first").blank
    replay = explainer.replay(survey_of(explainer.model).layer("first"))
    torch.testing.assert_close(replay.resume("first", replay.outputs["first"])[0], replay.logits)
