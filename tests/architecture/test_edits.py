import contextlib
import random

import pytest
import torch

from convscope.architecture import Architecture, build, edits, fit, from_yaml, gallery, to_yaml
from convscope.architecture.fixes import fixes
from convscope.architecture.scaling import compound, scale, to_budget
from convscope.errors import InputError

RESIDUAL = gallery.load("tiny-residual")


def network(*layers, **fields):
    return Architecture.from_data({"layers": list(layers), **fields})


def ids(net):
    return [layer.id for layer in net.layers]


def test_a_new_block_keeps_the_width_and_goes_before_the_classifier():
    grown = edits.append(RESIDUAL, "pdconv")
    assert ids(grown)[-2:] == ["pdconv1", "head"]
    assert fit(grown).step("pdconv1").shape == (128, 4, 4)
    assert ids(RESIDUAL)[-2] == "block5"


def test_a_new_join_links_to_an_earlier_layer_that_suits_it():
    assert fit(edits.insert(RESIDUAL, 3, "add")).step("add1").sources == ("block1", "block2")


def test_ids_stay_with_their_layers():
    moved = edits.move(RESIDUAL, "block2", 5)
    assert ids(moved) == ["stem", "block1", "block3", "block4", "block2", "block5", "head"]
    assert edits.move(moved, "block2", 2) == RESIDUAL


def test_a_move_that_would_turn_a_link_backwards_is_refused():
    with pytest.raises(InputError, match="does not come before"):
        edits.move(edits.link(RESIDUAL, "block1", "block2"), "add1", 0)


def test_deleting_a_layer_hands_its_readers_its_input():
    linked = edits.link(RESIDUAL, "block3", "block4")
    assert fit(edits.delete(linked, "block3")).step("add1").sources == ("block2", "block4")
    assert edits.delete(linked, "add1") == RESIDUAL


def test_only_the_first_repeat_strides():
    step = fit(edits.update(RESIDUAL, "block1", {"repeat": 3})).step("block1")
    assert [part.out_shapes[0] for part in step.parts] == [(32, 16, 16)] * 3


def test_a_copy_keeps_options_repeats_and_a_joins_links():
    repeated = edits.update(RESIDUAL, "block2", {"repeat": 3, "attention": "se"})
    fitted = fit(edits.duplicate(repeated, "block2"))
    assert fitted.step("residual1").params == fitted.step("block2").params
    assert fitted.step("residual1").layer.repeat == 3
    linked = edits.link(edits.link(RESIDUAL, "block1", "block2"), "block2", "add1")
    assert fit(edits.duplicate(linked, "add1")).step("add2").sources == ("block2", "block1", "add1")


def test_swapping_every_block_gives_the_other_starter():
    swapped = edits.swap(RESIDUAL, edits.in_stages(RESIDUAL, "residual", [2, 3, 4]), "pdconv")
    assert swapped.layers == gallery.load("tiny-pdconv").layers
    assert edits.in_stages(RESIDUAL, "residual", [3]) == ["block3", "block4"]


def test_grouped_layers_compute_the_same_and_become_a_block_with_options():
    linked = edits.link(RESIDUAL, "block3", "block4")
    grouped = edits.group(linked, ["block3", "block4", "add1"], "pair")
    outputs, image = [], torch.randn(1, 3, 32, 32)
    for net in (linked, grouped):
        torch.manual_seed(0)
        outputs.append(build(net).eval()(image))
    assert torch.equal(*outputs)
    wider = edits.update(grouped, "add1", {"channels": 48, "stride": 1})
    assert fit(wider).step("add1").shape == (48, 16, 16)
    with pytest.raises(InputError, match="one way in and one way out"):
        edits.group(linked, ["block3", "block4"], "cut")


@pytest.mark.parametrize(
    ("net", "problem", "labels"),
    [
        (
            edits.link(RESIDUAL, "block1", "block3"),
            "Layer 5 (`add1`): `block1` gives 32×16×16 and `block3` gives 64×8×8, but a sum",
            ["Add a 1×1 projection with stride 2 to `block1`"],
        ),
        (
            network({"block": "conv", "stride": 2}, {"block": "concat", "from": "input, previous"}),
            "stacked maps must have one size",
            ["Add a 1×1 projection with stride 2 to `input`", "Pool `input` by 2"],
        ),
        (
            network("conv", {"block": "conv", "groups": 5}),
            "5 groups must divide",
            ["Set groups to 4"],
        ),
        (network({"block": "pdconv", "channels": 31}), "must be even", ["Set channels to 30"]),
        (network("conv", "conv", "add"), "two inputs", ["Also read `conv1`"]),
        (network("classifier", "conv"), "not a flat vector", ["Move it before `classifier1`"]),
        (
            network("pool", input="3x1x1"),
            "window is larger",
            ["Set kernel to 1", "Set padding to 1"],
        ),
    ],
)
def test_a_problem_is_located_and_every_fix_mends_it(net, problem, labels):
    (step,) = fit(net).problems
    assert problem in step.problem
    found = fixes(net, step)
    assert [fix.label for fix in found] == [*labels, f"Delete `{step.id}`"]
    assert not any(fit(fix.result).problems for fix in found)
    with pytest.raises(InputError, match="does not fit"):
        build(net)


def test_training_only_heads_are_built_for_training_and_cost_nothing():
    aux = {"block": "classifier", "from": "block3", "id": "aux"}
    outputs = [
        {"name": "aux", "from": "aux", "training_only": True},
        {"name": "main", "from": "head"},
    ]
    net = RESIDUAL.replace(layers=[*RESIDUAL.layers, aux], outputs=outputs)
    image = torch.zeros(2, 3, 32, 32)
    assert (fit(net).macs, fit(net).params) == (fit(RESIDUAL).macs, fit(RESIDUAL).params)
    assert build(net)(image).shape == (2, 10)
    assert [out.shape for out in build(net, training=True)(image)] == [(2, 10)] * 2


def test_a_block_with_several_outputs_is_read_by_number():
    net = network(
        "conv", {"block": "split", "id": "s"}, {"block": "concat", "from": ["s.1", "s.0"]}
    )
    module, image = build(net).eval(), torch.randn(1, 3, 32, 32)
    assert torch.equal(module(image), module.conv1(image).roll(16, 1))


def test_scaling_changes_width_depth_and_resolution():
    fitted = fit(scale(RESIDUAL, width=2, depth=2, resolution=1.5))
    assert fitted.step("block5").shape == (256, 6, 6)
    assert sum(step.layer.repeat for step in fitted.steps[1:-1]) == 10
    assert 3 < fit(compound(gallery.load("efficientnet-b0"), 2)).macs / 385_814_752 < 5


@pytest.mark.parametrize("name", ["tiny-inception", "resnext50", "mobilenet-v2"])
def test_scaling_to_a_budget_lands_just_under_it(name):
    budget = fit(gallery.load(name)).macs // 2
    assert 0.7 * budget < fit(to_budget(gallery.load(name), budget)).macs <= budget
    with pytest.raises(InputError, match="No width"):
        to_budget(RESIDUAL, 10)


def random_edit(net, rng):
    block, place = rng.choice(list(net.entries)), rng.randint(0, len(net.layers))
    if len(net.layers) < 2:
        return edits.insert(net, place, block)
    first, second = rng.sample(ids(net), 2)
    options = net.entries[net.layers[net.index(first)].block].options
    key = rng.choice([*options, "repeat"])
    choices = (options[key].choices if key in options else ()) or (1, 2, 3, 5, 8, 0.25, True)
    broken = fit(net).problems
    return rng.choice([
        lambda: edits.insert(net, place, block),
        lambda: edits.update(net, first, {key: rng.choice(choices)}),
        lambda: edits.delete(net, first),
        lambda: edits.move(net, first, place),
        lambda: edits.duplicate(net, first),
        lambda: edits.link(net, first, second),
        lambda: edits.swap(net, [first], block),
        lambda: edits.group(net, ids(net)[place : place + 2], f"own{len(net.blocks)}"),
        *[lambda: rng.choice(fixes(net, broken[0])).result] * 8 * bool(broken),
    ])()  # fmt: skip


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_either_run_as_predicted_or_have_a_located_problem(seed):
    rng = random.Random(seed)
    net = scale(gallery.load(rng.choice(gallery.names("starters"))), 0.5).replace(input="3x17x20")
    for _ in range(25):
        with contextlib.suppress(InputError):
            net = random_edit(net, rng)
        assert from_yaml(to_yaml(net)) == net
        fitted = fit(net)
        for step in fitted.problems:
            assert step.problem.startswith(f"Layer {step.number} (`{step.id}`): ")
        if fitted.steps and not fitted.problems:
            module, seen = build(net).eval(), {}
            for name, layer in module.named_children():
                layer.register_forward_hook(lambda _, __, out, n=name, s=seen: s.update({n: out}))
            with torch.no_grad():
                module(torch.randn(2, *net.input))
            for step in fitted.inferring:
                outputs = [seen[step.id]] if torch.is_tensor(seen[step.id]) else seen[step.id]
                assert tuple(out.shape[1:] for out in outputs) == step.out_shapes
            assert sum(p.numel() for p in module.parameters()) == fitted.params
