import random

import pytest
import timm
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.libraries import check
from convscope.analysis.summary import summarise
from convscope.errors import InputError
from convscope.model import Blueprint, Model

SAMPLE = random.Random(0).sample(timm.list_models(["*nano*", "*atto*", "*_050*"]), 2)


@pytest.mark.parametrize("name", ["coat_lite_tiny", *SAMPLE])
def test_every_view_works_and_the_rows_add_up(name):
    check(f"timm:{name}")


def test_a_constructor_that_calculates_with_tensors_needs_no_memory_for_weights():
    blueprint = Blueprint.of("torchvision:regnet_x_400mf").resized((3, 64, 64))
    assert all(parameter.is_meta for parameter in blueprint.skeleton().parameters())
    network = blueprint.build().eval()
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 3, 64, 64))
    assert summarise(blueprint).macs == counter.get_total_flops() // 2
    assert summarise(blueprint).params == 5_495_976


def test_a_transformer_is_built_for_the_size_of_its_weights():
    summary = summarise(Blueprint.of("torchvision:vit_h_14"))
    assert (summary.input, summary.params) == ((3, 518, 518), 633_470_440)


def test_larger_sets_of_imagenet_classes_have_their_names():
    labels = Blueprint.of("timm:convnext_nano.in12k").labels
    assert len(set(labels)) == len(labels) == 11_821
    assert "tabby" in {label.split(" (")[0] for label in labels}


def test_an_image_encoder_is_no_classifier_unless_it_was_fine_tuned():
    with pytest.raises(InputError, match="without a classifier"):
        Model.pretrained("timm:vit_base_patch32_clip_224.openai")
    assert len(Blueprint.of("timm:vit_base_patch32_clip_224.openai_ft_in1k").labels) == 1000
