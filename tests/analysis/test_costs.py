import json
import math

import onnx
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import convscope
from convscope.analysis.advice import advise
from convscope.analysis.memory import peak_bytes
from convscope.analysis.receptive import receptive_fields
from convscope.analysis.table import layer_table
from convscope.analysis.viewing import viewing_graph
from convscope.architecture import Architecture, build, fit, gallery
from convscope.architecture.counting import CostCounter
from convscope.errors import InputError
from convscope.model import Blueprint
from tests.blocks.chains import chains


def network(*layers, **fields):
    return Architecture.from_data({"layers": list(layers), **fields})


def test_every_reference_network_has_its_exact_parameters_and_macs(shared):
    models = json.loads((shared / "reference" / "library_models.json").read_text())["models"]
    assert len(models) == 56
    for model in models:
        name = f"{model['library']}:{model['constructor']}"
        summary = convscope.summarise(name, input=model["input_size"])
        assert (summary.params, summary.macs) == (model["params"], model["macs"]), name
        assert sum(layer.macs for layer in summary.layers) == summary.macs, name


@pytest.mark.parametrize("name", gallery.names("starters"))
def test_macs_equal_pytorchs_own_counter_on_the_real_network(name):
    module = build(gallery.load(name)).eval()
    with FlopCounterMode(display=False) as counter:
        module(torch.zeros(1, 3, 32, 32))
    assert 2 * convscope.summarise(name).macs == counter.get_total_flops()


@pytest.mark.parametrize(
    ("name", "macs"),
    [("torchvision:convnext_tiny", 4_455_531_264), ("torchvision:vit_b_16", 17_563_828_224)],
)
def test_the_table_is_right_where_torchinfo_miscounts(name, macs):
    state = torch.get_rng_state()
    rows = layer_table(Blueprint.of(name), depth=1)
    assert sum(row.macs for row in rows) == macs
    assert torch.equal(state, torch.get_rng_state())


def test_the_table_opens_to_the_chosen_depth():
    blueprint = Blueprint.of(gallery.load("tiny-pdconv"))
    assert [row.name for row in layer_table(blueprint, 1)] == [
        la.id for la in blueprint.architecture.layers
    ]
    (row,) = (row for row in layer_table(blueprint, 3) if row.name == "block1.keep.conv")
    assert (row.kernel, row.shape, row.params, row.macs) == ((3, 3), (16, 16, 16), 2304, 2304 * 256)


def test_analysis_allocates_no_weights():
    with torch.profiler.profile(profile_memory=True) as profile:
        vgg = gallery.load("vgg16").replace(input="3x232x232")
        assert fit(vgg).params > 100_000_000
        layer_table(Blueprint.of(vgg), 2)
        viewing_graph(Blueprint.of(vgg))
    assert sum(max(0, event.self_cpu_memory_usage) for event in profile.events()) < 1_000_000


def test_library_names_are_checked_and_never_taken_as_paths():
    for name in (
        "timm:resnet1800",
        "timm:hf-hub:a/b",
        "timm:local-dir:/",
        "torchvision:fcn_resnet50",
    ):
        with pytest.raises(InputError, match="has no network"):
            convscope.summarise(name)
    with pytest.raises(InputError, match="cannot take an input of 3×32×32"):
        convscope.summarise("torchvision:vit_b_16", input="3x32x32")


def test_receptive_fields_match_known_values():
    assert receptive_fields(fit(gallery.load("lenet5")))[gallery.load("lenet5").layers[3].id] == 16
    dilated = network({"block": "conv", "stride": 2}, {"block": "conv", "dilation": 3}, "se")
    assert list(receptive_fields(fit(dilated)).values()) == [3, 15, math.inf]


@pytest.mark.parametrize("seed", range(3))
def test_a_receptive_field_is_where_the_gradient_reaches(seed):
    """Positive weights keep every ReLU open, and two ramps draw each max-pool to either edge."""
    torch.manual_seed(seed)
    net = gallery.load("tiny-inception")
    net = net.replace(input="3x128x128", layers=net.layers[:4])
    module = build(net).eval().double()
    for parameter in module.parameters():
        parameter.detach().abs_()
    ramp = torch.linspace(1, 2, 128, dtype=torch.double)[:, None].expand(3, 128, 128)
    images = torch.stack([ramp, ramp.flip(1)]).requires_grad_()
    module(images)[:, :, 16, 16].sum().backward()
    rows = images.grad.sum((0, 1, 3)).nonzero()
    assert rows.max() - rows.min() + 1 == receptive_fields(fit(net))["block3"]


def test_peak_memory_counts_only_what_is_alive_together():
    bare = {"block": "conv", "channels": 8, "kernel": 1, "norm": "none", "bias": False, "repeat": 5}
    weights, one_map = 4 * 5 * 8 * 8, 4 * 8 * 32 * 32
    assert peak_bytes(Blueprint.of(network(bare, input="8x32x32"))) == weights + 3 * one_map


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        (["conv"], "add a classifier"),
        ([{"block": "conv", "stride": 32}, "conv", "classifier"], "convolves a 1×1 map"),
        ([{"block": "conv", "activation": "none"}, "conv", "classifier"], "has no activation"),
        (["conv", {"block": "classifier", "pooling": "none"}], "flattens 32,768 values"),
        (["conv", "conv", {"block": "classifier", "from": "conv1"}], "feeds no output"),
        ([{"block": "conv", "kernel": 1, "dilation": 2}, "classifier"], "no effect on a 1×1"),
        ([{"block": "inception", "channels": 64, "widths": [8] * 6}, "classifier"], "gives 32"),
    ],
)
def test_designs_that_train_badly_get_a_warning(layers, expected):
    (advice,) = advise(fit(network(*layers)))
    assert expected in advice.text


@pytest.mark.parametrize(
    "name", [*gallery.names("starters"), "resnet50", "mobilenet-v2", "googlenet"]
)
def test_sound_designs_get_none(name):
    assert advise(fit(gallery.load(name))) == []


@pytest.mark.parametrize(
    "source",
    [*chains(), gallery.load("googlenet"), "timm:resnet18"],
    ids=lambda source: getattr(source, "name", source),
)
def test_the_viewing_graph_is_connected_and_has_every_weight_by_its_name(source):
    blueprint = Blueprint.of(source)
    graph = onnx.load_model_from_string(viewing_graph(blueprint)).graph
    known = {value.name for value in (*graph.input, *graph.initializer)}
    for node in graph.node:
        assert set(node.input) <= known and not known & set(node.output)
        known |= set(node.output)
    assert graph.output[0].name in known
    skeleton = blueprint.skeleton()
    convolutions = {n for n, m in skeleton.named_modules() if type(m) is torch.nn.Conv2d}
    assert {f"{name}.weight" for name in convolutions} <= known
    if isinstance(source, Architecture):
        assert all(field >= 1 for field in receptive_fields(fit(source)).values())


def test_real_tensors_count_as_meta_tensors_do():
    net = network("conv", "transformer", input="3x8x8")
    module = build(net).eval()
    with CostCounter() as counter:
        result = module(torch.zeros(1, *net.input))
    assert not result.is_meta
    assert counter.macs == fit(net).macs
