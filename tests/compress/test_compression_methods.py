"""Each method does to a network what it says, and nothing else."""

import copy
import random

import pytest
import torch
from torch import nn

from convscope.analysis.summary import summarise
from convscope.architecture import Architecture, gallery
from convscope.compress.method import layer_weights
from convscope.compress.methods.channels import (
    ChannelPruning,
    prunable_groups,
    prune_channels,
    remove_channels,
)
from convscope.compress.methods.distillation import convert_batch
from convscope.compress.methods.low_rank import Factorisation, factorise_layers
from convscope.compress.methods.weights import zero_weights
from convscope.compress.options import make_compression
from convscope.compress.plan import compressed, remarks
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.internals.torch_pruning import Dependencies
from convscope.model import Blueprint, first_output
from convscope.tasks.classification.loss import divergence
from tests.blocks.chains import chains

NETWORKS = [
    *(
        Blueprint.of(gallery.load(name))
        for name in (*gallery.names("starters"), "lenet5", "poss-cnn")
    ),
    *(Blueprint.of(chain) for chain in chains() if not chain.detects),
    Blueprint.of("timm:mobilenetv3_small_050", (3, 32, 32), 10),
]


def of_layers(*layers):
    return Blueprint.of(Architecture.from_data({"input": [3, 8, 8], "layers": list(layers)}))


def randomised(blueprint):
    """With norms that differ from channel to channel, so that no two can be mistaken."""
    torch.manual_seed(0)
    network = blueprint.build(training=True)
    for norm in network.modules():
        if isinstance(norm, nn.BatchNorm2d) and norm.affine:
            nn.init.uniform_(norm.weight, 0.5, 1.5), nn.init.normal_(norm.bias, 0, 0.3)
    torch.optim.swa_utils.update_bn([torch.randn(8, *blueprint.shape)], network)
    return network.eval()


@pytest.mark.parametrize("blueprint", NETWORKS, ids=lambda blueprint: blueprint.name)
def test_removing_channels_equals_no_longer_reading_them(blueprint):
    network, images = randomised(blueprint), torch.randn(2, *blueprint.shape)
    deaf, groups = copy.deepcopy(network), prunable_groups(blueprint)
    removed = {
        group: torch.randperm(group.channels)[: group.channels // 3].tolist() for group in groups
    }
    assert any(removed.values())
    remove_channels(network, Dependencies(network, images), removed)
    for group, channels in removed.items():
        for member in (member for member in group.members if not member.is_output):
            deaf.get_submodule(member.layer).weight.data[:, group.indices_of(member, channels)] = 0
    torch.testing.assert_close(network(images), deaf(images), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", gallery.names("starters"))
def test_the_planned_shapes_are_those_that_pruning_leaves(name):
    blueprint = Blueprint.of(gallery.load(name))
    transform, network = (
        ChannelPruning(channels=0.4).plan(blueprint, blueprint),
        randomised(blueprint),
    )
    prune_channels(network, blueprint, transform, [])
    result, images = blueprint.transformed(transform), torch.randn(2, *blueprint.shape)
    (rebuilt := result.build().eval()).load_state_dict(network.state_dict())
    assert torch.equal(rebuilt(images), network(images))
    assert summarise(result).params == sum(p.numel() for p in network.parameters())
    assert summarise(result).macs < 0.7 * summarise(blueprint).macs


@pytest.mark.parametrize(("ranking", "kept"), [("magnitude", [0, 1, 2]), ("redundancy", [0, 2, 3])])
def test_magnitude_removes_the_weakest_and_redundancy_the_weaker_twin(ranking, kept):
    blueprint = of_layers({"block": "conv", "channels": 4, "norm": "none", "id": "a"}, "classifier")
    network = randomised(blueprint)
    weight = network.a.conv.weight.data
    weight[0] *= 5
    weight[1], weight[3] = 0.9 * weight[0], 0.1 * weight[3]
    network.a.conv.bias.data.zero_(), network.classifier1.linear.weight.data.fill_(1)
    transform = ChannelPruning(channels=0.25, rank_by=ranking).plan(blueprint, blueprint)
    prune_channels(network, blueprint, transform, [torch.randn(64, 3, 8, 8)])
    assert torch.equal(network.a.conv.weight, weight[kept])


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (nn.Conv2d(12, 16, 3, 2, 1), (12, 9, 9)),
        (nn.Conv2d(12, 16, (3, 5), (1, 2), (2, 1), 2, bias=False), (12, 11, 13)),
        (nn.Conv2d(12, 16, 1, 2), (12, 9, 9)),
        (nn.Linear(12, 16), (12,)),
    ],
)
def test_factorising_loses_nothing_of_a_layer_of_that_rank(layer, shape):
    height, width = layer.weight.shape[2:] or (1, 1)
    weight = torch.einsum("rih,orw->oihw", torch.randn(4, 12, height), torch.randn(16, 4, width))
    layer.weight.data = weight.reshape(layer.weight.shape)
    network, x = nn.Sequential(layer), torch.randn(2, *shape)
    factorise_layers(network, Factorisation(share=0.5, changes=(("0", 4),)))
    assert network[0][0].weight.shape[0] == 4
    torch.testing.assert_close(network(x), layer(x), atol=1e-3, rtol=1e-4)


def test_weight_pruning_ignores_a_layers_scale_and_empties_none():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(50, 40), nn.Linear(40, 50), nn.Linear(50, 1))
    network[0].weight.data *= 1000
    zero_weights(network, 0.9)
    zeros = [weight == 0 for weight in layer_weights(network).values()]
    assert sum(int(zero.sum()) for zero in zeros) == pytest.approx(0.9 * 4050, abs=1)
    assert zeros[0].float().mean().item() == pytest.approx(zeros[1].float().mean().item(), abs=0.03)
    assert not zeros[2].all()


def test_a_teacher_sees_the_students_images_in_its_own_way():
    grey = Preprocessing(shape=(1, 8, 8))
    colour = Preprocessing(shape=(3, 16, 16), mean=(0.4, 0.5, 0.6), std=(0.2, 0.3, 0.4))
    pixels = {side: torch.full((2, 1, side, side), 90) for side in (8, 16)}
    small, large = grey.normalise(pixels[8]), colour.normalise(pixels[16])
    torch.testing.assert_close(convert_batch(small, grey, colour), large)
    torch.testing.assert_close(convert_batch(large, colour, grey), small)
    logits = first_output(torch.randn(4, 10))
    assert divergence(logits + 1, logits, 4).mean() == pytest.approx(0, abs=1e-5)
    assert divergence(-logits, logits, 4).mean() > 0.1


RESIDUAL = Blueprint.of(gallery.load("tiny-residual"))
BUDGETED = [
    *(Blueprint.of(gallery.load(name)) for name in gallery.names("starters")),
    Blueprint.of(gallery.load("lenet5")),
    Blueprint.of(gallery.load("poss-cnn")),
    Blueprint.of(gallery.load("tiny-pdnet"), (3, 64, 64)),
    Blueprint.of("timm:mobilenetv3_small_050", (3, 32, 32), 10),
    Blueprint.of("torchvision:resnet18", (3, 32, 32), 10),
]


@pytest.mark.parametrize("blueprint", BUDGETED, ids=lambda blueprint: blueprint.name)
def test_any_reachable_budget_is_met_to_within_a_tenth(blueprint):
    whole = summarise(blueprint)
    least = summarise(compressed(blueprint, make_compression(channels=0.9)))
    draws = random.Random(blueprint.name)
    for cost in ("macs", "params"):
        low, high = getattr(least, cost), getattr(whole, cost)
        budget = int(low * (high / low) ** draws.random())
        asked = make_compression(**{f"max_{cost}": budget})
        result = compressed(blueprint, asked)
        assert 0.9 * budget <= getattr(summarise(result), cost) <= budget
        assert not remarks(asked, result)


def test_uneven_widths_are_those_that_pruning_leaves():
    blueprint = Blueprint.of(gallery.load("tiny-pdconv"), (1, 28, 28))
    result = compressed(blueprint, make_compression(max_macs=2_000_000, max_params=10**6))
    assert 1_800_000 <= summarise(result).macs <= 2_000_000
    network = randomised(blueprint)
    prune_channels(network, blueprint, result.transforms[0], [])
    result.build().load_state_dict(network.state_dict())


def test_a_budget_between_two_widths_gets_the_narrower_and_the_reason():
    blueprint = of_layers({"block": "conv", "channels": 4}, "classifier")
    asked = make_compression(max_macs=summarise(blueprint).macs * 7 // 10)
    result = compressed(blueprint, asked)
    assert summarise(result).layers[0].shape[0] == 2
    assert remarks(asked, result).startswith("It uses only 71.4 % of the budget, since one more")


def test_settings_and_digests_are_those_of_the_release():
    asked = make_compression(
        channels=0.3, rank_by="redundancy", low_rank=0.3, weights=0.5, distil=True, int8=True
    )
    assert asked.model_dump_json() == (
        '{"format":1,"channels":0.3,"max_macs":null,"max_params":null,"rank_by":"redundancy",'
        '"low_rank":0.3,"weights":0.5,"epochs":null,"distil":true,"temperature":4.0,"int8":true}'
    )
    result = compressed(RESIDUAL, asked)
    assert result.structure == "ac5575273ee6"
    assert Blueprint.model_validate_json(result.model_dump_json()) == result


def test_results_of_equal_shape_differ_in_structure_and_the_parents_stays():
    ways = [
        {"channels": 0.5}, {"channels": 0.5, "rank_by": "redundancy"}, {"weights": 0.5},
        {"channels": 0.5, "distil": True}, {"weights": 0.6}, {"int8": True},
    ]  # fmt: skip
    results = [compressed(RESIDUAL, make_compression(**way)) for way in ways]
    assert len({each.structure for each in (RESIDUAL, *results)}) == 1 + len(ways)
    assert RESIDUAL.structure == "6058ba849863"  # as the shipped run has it
    assert summarise(results[2]) == summarise(RESIDUAL)  # zeros save no MACs


SHUFFLED = of_layers({"block": "conv", "channels": 8}, "channel-shuffle", "classifier")
SELECTED = of_layers({"block": "conv", "channels": 8}, "learned-groups", "condensed-classifier")
SPARSE = compressed(RESIDUAL, make_compression(weights=0.5))


@pytest.mark.parametrize(
    ("parent", "options", "reason"),
    [
        (SHUFFLED, {"channels": 0.5}, "No channel of .* can be removed"),
        (SELECTED, {"channels": 0.5}, "No channel of .* can be removed"),
        (SHUFFLED, {"low_rank": 0.5}, "no layer to factorise"),
        (RESIDUAL, {"max_macs": 1000}, "cannot bring .* it has .* MACs"),
        (RESIDUAL, {"max_params": 10**6}, "within that budget already"),
        (RESIDUAL, {"channels": 0.001}, "rounds to no channel"),
        (RESIDUAL, {"channels": 1}, "`channels` is not valid"),
        (RESIDUAL, {"weights": float("nan")}, "`weights` is not valid"),
        (RESIDUAL, {"channels": 0.5, "max_macs": 10**6}, "a share or a budget"),
        (RESIDUAL, {"low_rank": 0.5, "max_macs": 10**6}, "pruning channels alone"),
        (RESIDUAL, {"chanels": 0.5}, "Did you mean `channels`"),
        (RESIDUAL, {"int8": False}, "at least one method"),
        (RESIDUAL, {"int8": True, "epochs": 2}, "does not train"),
        (RESIDUAL, {"distil": True}, "needs a student"),
        (SPARSE, {"channels": 0.5}, "has zeroed weights"),
        (SPARSE, {"weights": 0.4}, "zero already"),
        (compressed(RESIDUAL, make_compression()), {"weights": 0.5}, "is an INT8 model"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(parent, options, reason):
    with pytest.raises(InputError, match=reason):
        compressed(parent, make_compression(**options))
