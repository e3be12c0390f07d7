"""A library network is explained at a late layer that still holds places."""

import pytest
import torch

from convscope.explain.heatmaps.methods import LAYER_CAM
from convscope.explain.heatmaps.tasks.classification import ClassExplainer
from convscope.explain.probing.layers import survey_of
from convscope.model import Blueprint, Model

# One for each way of laying a network out. `benchmarks/default_layers.py` takes every family.
NETWORKS = {
    "timm:pit_ti_distilled_224": "transformers.2.blocks.3.norm1",  # stages that give tuples
    "timm:crossvit_tiny_240": "blocks.2.fusion.1.norm1",  # two branches of tokens
    "timm:efficientvim_m1": "norm.3",
    "timm:convnext_atto": "stages.3",
    "timm:mambaout_femto": "stages.3",  # channels last
    "torchvision:squeezenet1_1": "classifier.2",
}


@pytest.mark.parametrize(("name", "expected"), NETWORKS.items())
def test_the_default_layer_is_late_and_gives_a_map(photo, name, expected):
    model = Model.untrained(Blueprint.of(name, labels=10))
    explainer = ClassExplainer(model, photo)
    heatmap = explainer.heatmap(method=LAYER_CAM)
    order = list(survey_of(model).maps)
    assert heatmap.layer.name == expected and order.index(expected) > 0.8 * len(order)
    assert heatmap.layer.shows_places and not heatmap.blank
    replay = explainer.replay(heatmap.layer)
    twice = replay.outputs[expected].repeat_interleave(2, 0)
    torch.testing.assert_close(
        replay.resume(expected, twice)[1], replay.logits, atol=1e-4, rtol=1e-3
    )
