"""Options whose effect depends on another."""

import pytest

from convscope.architecture import Architecture, edits, fit, gallery
from convscope.architecture.build import build_part
from convscope.architecture.definitions import catalogue, settings
from convscope.architecture.scaling import scale
from convscope.architecture.unused_options import require_effect, unused_options
from convscope.errors import InputError
from convscope.search.networks.space import Space

GOOGLENET = gallery.load("googlenet")
LISTED = [name for name, entry in catalogue().items() if "widths" in entry.options]


def network(block, **options):
    layer = {"block": block, "id": "it", **options}
    return Architecture.from_data({"input": [32, 8, 8], "layers": [layer]})


def step_of(net):
    return fit(net).step("it")


@pytest.mark.parametrize("block", LISTED)
def test_channels_shows_and_rescales_a_list_of_widths(block):
    net = network(block, widths=[64, 96, 128, 16, 32, 32])
    assert settings(step_of(net).entry, step_of(net).layer)["channels"] == 256
    halved = step_of(edits.update(net, "it", {"channels": 128}))
    assert halved.layer.options == (("widths", (32, 48, 64, 8, 16, 16)),)
    assert step_of(edits.update(net, "it", {"channels": 101})).shape[0] == 101
    assert step_of(edits.update(net, "it", {"widths": None})).shape[0] == 256
    with pytest.raises(InputError, match="too few"):
        edits.update(net, "it", {"channels": 3})


def test_widths_still_win_in_a_file_that_has_both():
    assert step_of(network("inception", channels=64, widths=[8] * 6)).shape[0] == 32


def test_scaling_grouping_and_searching_leave_no_channels_that_do_nothing():
    assert "channels" not in dict(fit(scale(GOOGLENET, 0.5)).step("inception3a").layer.options)
    assert not edits.group(GOOGLENET, ["inception3a"], "own").blocks["own"].options.get("channels")
    space = Space.of(GOOGLENET, rules=["inception3a.channels=128,256"])
    assert space.own_picks == (1,)
    assert fit(space.candidate((0,))).step("inception3a").shape[0] == 128


@pytest.mark.parametrize(
    ("block", "option", "value", "unused_with", "used_with"),
    [
        ("residual", "drop_path", 0.3, {"shortcut": False}, {}),
        ("inverted-residual", "drop_path", 0.3, {"stride": 2}, {}),
        ("fused-mbconv", "drop_path", 0.3, {"channels": 64}, {}),
        ("mbconv", "drop_path", 0.3, {"stride": 2}, {"stride": 2, "repeat": 2}),
        ("gather-excite", "reduction", 2, {}, {"mlp": True}),
        ("shuffle-v1", "group_input", False, {"groups": 1}, {}),
        ("resfri", "pooling", "average", {"passages": "none", "residual": False}, {}),
    ],
)
def test_an_option_is_reported_exactly_when_it_builds_the_same_module(
    block, option, value, unused_with, used_with
):
    for others, is_unused in ((unused_with, True), (used_with, False)):
        before = step_of(network(block, **others))
        after = step_of(network(block, **others, **{option: value}))
        alike = repr(build_part(before.parts[-1])) == repr(build_part(after.parts[-1]))
        assert (option in unused_options(after)) == alike == is_unused


def test_an_own_block_reports_what_its_layers_do_not_use():
    layers = [{"block": "dilated", "kernel": "$kernel", "dilation": "$gap"}]
    own = {"options": {"kernel": 1, "gap": 2, "spare": 1}, "layers": layers}
    net = network("conv").replace(blocks={"own": own}, layers=[{"block": "own", "id": "it"}])
    assert set(unused_options(step_of(net))) == {"gap", "spare"}
    require_effect(net, ["it"], "kernel")
    with pytest.raises(InputError, match="`gap` has no effect on a 1×1 kernel"):
        require_effect(net, ["it"], "gap")
