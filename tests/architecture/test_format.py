import pickle

import pytest

from convscope.architecture import Architecture, fit, from_yaml, gallery, to_yaml
from convscope.errors import InputError

CLEAN = """\
format: 1
name: my-net
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16}
  - {block: pdconv, channels: 32, stride: 2}
  - {block: residual, channels: 32, repeat: 2, id: early}
  - {block: se}
  - {block: add, from: [early, previous]}
  - {block: classifier}
"""


def test_the_documented_example_has_the_shapes_and_ids_that_it_should():
    steps = fit(from_yaml(CLEAN)).steps
    assert [step.id for step in steps] == [
        "conv1",
        "pdconv1",
        "early",
        "se1",
        "add1",
        "classifier1",
    ]
    assert [step.shape for step in steps] == [(16, 32, 32), *[(32, 16, 16)] * 4, (10,)]
    assert steps[0].macs == 16 * 27 * 32 * 32
    assert steps[2].params == 2 * 2 * (32 * 32 * 9 + 64)


@pytest.mark.parametrize(
    "source",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "\ufeff" + CLEAN,
        f"---\n# mine\n\n{CLEAN}...\n",
        CLEAN + "---\n",
        f"```yaml\n{CLEAN}```\n",
        CLEAN.replace("format: 1\n", ""),
        CLEAN.replace("[3, 32, 32]", "3x32x32"),
        CLEAN.replace("[3, 32, 32]", "3, 32, 32"),
        CLEAN.replace("[3, 32, 32]", "(3, 32, 32)"),
        CLEAN.replace("channels: 16", 'channels: "16"'),
        CLEAN.replace("channels: 16", "channels: 016"),
        CLEAN.replace("channels: 16", "channels: 16.0"),
        CLEAN.replace("block: pdconv, channels", "Block: PDConv, Channels"),
        CLEAN.replace("{block: se}", "se"),
        CLEAN.replace("[early, previous]", '"early, previous"'),
        CLEAN.replace("{block: conv, channels: 16}", "block: conv\n    channels: 16  # stem"),
        CLEAN.replace("  - ", "- "),
        CLEAN.replace("  - ", "\t- "),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("{block: conv, channels: 16}", "{<<: {block: conv}, channels: 16}"),
    ],
)
def test_yaml_as_people_type_and_save_it_is_the_same_network(source):
    assert from_yaml(source) == from_yaml(CLEAN)


@pytest.mark.parametrize(
    "name", ["no", "007", "1e3", "null", "a: b # c", "réseau 网络", "<b>$x$</b>"]
)
def test_a_name_stays_the_text_that_it_was(name):
    network = from_yaml(CLEAN).replace(name=name)
    assert from_yaml(to_yaml(network)).name == name


@pytest.mark.parametrize("name", gallery.names())
def test_the_gallery_survives_saving(name):
    assert from_yaml(to_yaml(gallery.load(name))) == gallery.load(name)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("pdconv", "pdcnov", "Line 6: .*no block `pdcnov`. Did you mean `pdconv`"),
        ("stride", "strides", "Line 6: .*no option `strides`. Did you mean `stride`"),
        ("channels: 16", "channels: 0", "Line 5: .*`channels` must be from 1 to 16384, not 0"),
        ("channels: 16", "channels: 1.5", "Line 5: .*`channels` cannot be `1.5`"),
        ("channels: 16", "channels: true", "Line 5: .*needs a number"),
        ("channels: 16", "channels:16", "Line 5: put a space after the colon"),
        ("channels: 16", "channels: 16, channels: 8", "Line 5: `channels` is given twice"),
        ("channels: 16", "activation: rleu", "Line 5: .*Did you mean `relu`"),
        ("[early,", "[erly,", "Line 9: .*no layer `erly`. Did you mean `early`"),
        (
            "{block: se}",
            "{block: se, from: add1, id: a}\n  - {block: se, id: add1}",
            "Line 8: .*cycle",
        ),
        ("{block: se}", "{block: se, id: early}", "Line 8: .*`early` is taken"),
        ("id: early", "id: forward", "Line 7: .*`forward` is taken"),
        ("id: early", "id: 'a;b()'", "Line 7: .*letters, digits and underscores"),
        ("repeat: 2", "repeat: 1000000", "Line 7: .*`repeat`"),
        ("[3, 32, 32]", "[32, 32, 3]", "Line 3: Channels come first in the input: write 3x32x32"),
        ("[3, 32, 32]", "[3, 99999, 99999]", "Line 3: .*from 1 to 4096"),
        ("  - {block: se}", "\t- {block: se}", "Line 8: it is indented with a tab"),
        ("format: 1", "format: 2", "Line 1: .*Upgrade"),
        ("layers:", "layer:", "Line 4: .*Did you mean `layers`"),
        ("{block: se}", "{block: se", "Line 9: this is not valid YAML"),
        ("{block: se}", "{channels: 3}", "Line 8: .*needs a `block`"),
        ("{block: se}", "!!python/object/apply:os.getcwd []", "Line 8: .*needs a `block`"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, expected):
    with pytest.raises(InputError, match=expected):
        from_yaml(CLEAN.replace(old, new, 1))


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)
)
NESTED = "".join(f"  b{n + 1}: {{layers: [{{block: b{n}, repeat: 99}}]}}\n" for n in range(5))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", "holds 0"),
        ("just words", "needs keys"),
        (b"\x89PNG\r\n\x1a\n\x00\xff", "not YAML text"),
        (CLEAN + "---\n" + CLEAN, "holds 2"),
        ("#" * 200_000, "limit of 128 kB"),
        (ALIAS_BOMB, "limit of 20,000 values"),
        ("layers: &a [*a]", "contains itself"),
        ("[" * 5000, "nests too deeply"),
        ("blocks: {a: {layers: [b]}, b: {layers: [a]}}\nlayers: [a]", "`a` contains itself"),
        (f"blocks:\n  b0: {{layers: [conv]}}\n{NESTED}layers: [b5]", "limit of 2000 blocks"),
        ("blocks: {a: {layers: [{block: conv, channels: $in ** 9}]}}\nlayers: []", "joined by"),
        (
            "blocks: {a: {layers: [{block: conv, channels: $wdith}]}}\nlayers: []",
            "no option `wdith`",
        ),
    ],
    ids=range(12),
)
def test_files_that_are_no_network_are_refused(source, expected):
    with pytest.raises(InputError, match=expected):
        from_yaml(source)


def test_a_block_of_absurd_size_is_a_located_problem():
    layers = [{"block": "linear", "channels": 16384}]
    (step,) = fit(Architecture.from_data({"input": "3x4096x4096", "layers": layers})).steps
    assert "past the limit" in step.problem


def test_a_file_defines_blocks_with_options_and_formulas():
    network = from_yaml("""
blocks:
  funnel:
    options: {channels: 32, depth: 2}
    layers:
      - {block: conv, channels: $in / 2 + 1, kernel: 1, repeat: $depth}
      - {block: conv, channels: $channels}
layers:
  - {block: conv, channels: 16}
  - {block: funnel, channels: 20, depth: 3}
""")
    narrow, wide = fit(network).steps[1].parts[0].steps
    assert (len(narrow.parts), narrow.shape[0], wide.shape[0]) == (3, 9, 20)


def test_a_files_own_block_hides_the_catalogues_without_changing_others():
    network = from_yaml("blocks: {conv: {layers: [se]}}\nlayers: [separable, conv]")
    separable, own = fit(network).steps
    assert separable.shape == (32, 32, 32)
    assert own.parts[0].steps[0].entry.name == "se"


def test_a_network_goes_to_a_worker_without_the_catalogue():
    network = gallery.load("googlenet")
    assert network.entries
    pickled = pickle.dumps(network)
    assert pickle.loads(pickled) == network
    assert b"convscope.blocks" not in pickled
