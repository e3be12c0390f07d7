import pytest

from convscope.architecture import Architecture, edits, fit, gallery, own_blocks
from convscope.architecture.definitions import catalogue
from convscope.architecture.swapping import refusals, replacement, swap
from convscope.errors import InputError

PLAIN = gallery.load("tiny-plain")
GROUPED = edits.group(PLAIN, ["block1", "block2"], "pair")
OWN = {
    "strides": {
        "options": {"channels": 8, "stride": 2},
        "layers": [{"block": "conv", "channels": "$channels", "stride": "$stride"}],
    },
    "strides-twice": {
        "options": {"channels": 8, "stride": 1},
        "layers": [{"block": "conv", "channels": "$channels", "stride": "$stride"}] * 2,
    },
    "doubles": {
        "options": {"channels": 8},
        "layers": [{"block": "conv", "channels": "$channels * 2"}],
    },
    "rigid": {"layers": [{"block": "conv", "channels": 32}]},
    "nested": {"layers": ["rigid", "se"]},
}
# Each layer is another kind of place: its width or stride is written, implied or measured.
HOST = Architecture.from_data(
    {
        "input": [16, 18, 18],
        "blocks": OWN,
        "layers": [
            {"block": "conv", "id": "widens"},
            {"block": "residual", "repeat": 2, "id": "keeps"},
            {"block": "add", "from": ["widens", "keeps"], "id": "joins"},
            {"block": "strides", "channels": 32, "id": "halves"},
            {"block": "pool", "id": "rounds_down"},
            {"block": "conv", "padding": 0, "id": "crops"},
            {"block": "classifier", "id": "scores"},
        ],
    }
)


def shapes(net):
    return [step.out_shapes for step in fit(net).steps]


@pytest.mark.parametrize("block", HOST.entries)
def test_a_swap_keeps_every_shape_or_is_refused_with_the_reason(block):
    refused = refusals(HOST, [layer.id for layer in HOST.layers], block)
    for layer_id, reason in refused.items():
        assert reason.startswith(f"`{block}` cannot replace `{layer_id}`: ")
    others = [layer.id for layer in HOST.layers if layer.id not in refused]
    swapped = swap(HOST, others, block)
    assert shapes(swapped) == shapes(HOST)
    assert all(fit(swapped).step(layer_id).entry.name == block for layer_id in others)
    if {"channels", "stride"} <= HOST.entries[block].options.keys() and block in catalogue():
        assert "keeps" in others


def test_an_own_blocks_default_stride_is_reset():
    swapped = swap(GROUPED, ["block3", "block4", "block5"], "pair")
    assert fit(swapped).step("block4").shape == (64, 8, 8)
    assert shapes(swapped) == shapes(GROUPED)


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        ("c2f", "it would give 64×16×16 in place of 64×8×8, since it has no `stride` option"),
        ("se", "it has no `channels` or `stride` option"),
        ("add", "a join needs two inputs"),
    ],
)
def test_a_refusal_names_what_the_block_lacks(block, reason):
    with pytest.raises(InputError, match=f"cannot replace `block3`: .*{reason}"):
        swap(PLAIN, ["block3"], block)


def test_a_window_is_taken_over_where_the_shape_needs_it():
    assert shapes(swap(HOST, ["crops", "rounds_down"], "conv")) == shapes(HOST)


def test_options_that_are_asked_for_may_change_the_shape():
    step = fit(swap(PLAIN, ["block4"], "residual", channels=48, repeat=2)).step("block4")
    assert (step.shape, step.layer.repeat) == ((48, 8, 8), 2)


def test_a_search_may_change_the_border_but_not_the_stride():
    assert replacement(HOST, "crops", "residual", any_border=True).block == "residual"
    with pytest.raises(InputError, match="no `stride`"):
        replacement(HOST, "halves", "c2f", any_border=True)


def test_a_group_has_channels_even_if_its_layers_left_them_at_the_default():
    grouped = edits.group(HOST, ["widens"], "single")
    assert fit(edits.update(grouped, "widens", {"channels": 8})).step("widens").shape[0] == 8


def test_own_blocks_of_one_name_from_two_networks_keep_their_meanings():
    other = PLAIN.replace(blocks={"rigid": {"layers": ["eca"]}})
    available = own_blocks.merged(other.blocks, HOST.blocks)
    assert own_blocks.merged(available, HOST.blocks) == available
    net = edits.append(own_blocks.with_block(other, "nested", available), "nested")
    assert list(net.blocks) == ["rigid", "rigid-2", "nested"]
    assert fit(net).step("nested1").shape == (32, 4, 4)
