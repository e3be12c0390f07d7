import json
import pickle
import sys

import pytest
import torch

import convscope
from convscope.analysis.calls import module_calls
from convscope.analysis.receptive import receptive_fields
from convscope.architecture import Architecture, build, fit, from_yaml, gallery, to_yaml
from convscope.architecture.definitions import installed
from convscope.architecture.edits import insert
from convscope.architecture.links import pack, unpack
from convscope.blocks.own.folder import current_folder
from convscope.blocks.own.stored import KEY
from convscope.errors import InputError
from convscope.export.python import python_source
from convscope.model import Blueprint
from convscope.studies.difference import difference_text
from convscope.workspace import drafts, networks
from tests.blocks.own import EDITED, FORWARD, GATED, NETWORK, VIEWING, line_of

OTHER = GATED.replace('"gated"', '"other"')
REGISTERS = line_of(GATED, "register(\n")


def blueprint():
    return Blueprint.of(from_yaml(NETWORK))


def test_a_new_file_reaches_a_network_that_was_read_before(folder):
    network = gallery.load("tiny-residual")
    (folder / "other-one.py").write_text(OTHER)
    assert fit(insert(network, 1, "other")).step("other1").params > 0


def test_a_change_makes_a_new_version_and_a_comment_does_not(folder):
    network = from_yaml(NETWORK)
    first = Blueprint.of(network)
    (folder / "gated.py").write_text("# A comment\n" + GATED)
    assert blueprint().structure == first.structure
    (folder / "gated.py").write_text(EDITED.replace("2 * channels, 3", "2 * channels, 5"))
    second = Blueprint.of(network)
    assert second.structure != first.structure
    assert fit(second.architecture).params > fit(first.architecture).params
    assert "+         " + FORWARD.replace("sigmoid", "tanh") in difference_text(first, second)


def test_a_changed_neighbour_makes_a_new_version(folder):
    (folder / "parts").mkdir()
    (folder / "parts" / "sizes.py").write_text("KERNEL = 3\n")
    text = "from parts.sizes import KERNEL\n" + GATED.replace("channels, 3", "channels, KERNEL")
    (folder / "gated.py").write_text(text)
    before = fit(from_yaml(NETWORK)).params
    (folder / "parts" / "sizes.py").write_text("KERNEL = 11\n")
    assert fit(from_yaml(NETWORK)).params > before


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (OTHER + "def (", OTHER.count("\n") + 1, "invalid syntax"),
        ("import no_such_package\n" + OTHER, 1, "no_such_package"),
        (OTHER + "raise SystemExit(3)", OTHER.count("\n") + 1, "SystemExit"),
        (GATED, REGISTERS, "`gated` is taken by `gated.py`"),
        (GATED.replace('"gated"', '"conv"'), REGISTERS, "`conv` is taken"),
        (GATED.replace('"gated"', '"fire"'), REGISTERS, "`fire` is taken"),
        (OTHER.replace("int = 32", "int"), REGISTERS, "`channels` of `GatedConv` needs a default"),
    ],
    ids=lambda value: value if len(str(value)) < 50 else "",
)
def test_a_broken_file_gives_its_line_and_breaks_nothing_else(folder, caplog, text, line, cause):
    (folder / "other.py").write_text(text)
    for _ in range(2):
        assert not fit(from_yaml(NETWORK)).problems
        ((problem, _),) = current_folder().problems
        assert f"`other.py`, line {line}: " in problem and cause in problem
        (folder / "gated.py").write_text(GATED + "\n")
    assert caplog.messages == [problem]
    assert "other" not in installed() and installed()["conv"].code is None


@pytest.mark.parametrize(
    ("forward", "line"),
    [("return valves", FORWARD), ("return values[9]", FORWARD), ("pass", "register(\n")],
)
def test_a_forward_that_fails_is_a_problem_of_its_layer(folder, forward, line):
    (folder / "gated.py").write_text(GATED.replace(FORWARD, forward))
    (step,) = fit(from_yaml(NETWORK)).problems
    assert step.id == "gated1" and f"`gated.py`, line {line_of(GATED, line)}" in step.problem


@pytest.mark.parametrize("factor", ["gates.mean().item()", "torch.arange(values.shape[-1])"])
def test_a_forward_that_needs_real_tensors_is_measured_all_the_same(folder, factor):
    plain = convscope.summarise(from_yaml(NETWORK))
    text = "import torch\n" + GATED.replace(FORWARD, f"return values * {factor}")
    (folder / "gated.py").write_text(text)
    network = from_yaml(NETWORK)
    assert (fit(network).params, fit(network).macs) == (plain.params, plain.macs)
    assert receptive_fields(fit(network))["gated1"] >= 7
    assert module_calls(Blueprint.of(network))["gated1"][0].shape == (8, 8, 8)
    assert fit(network.replace(input="3x4096x4096")).problems


def test_the_command_line_lists_blocks_and_names_a_broken_one(folder, command, refusal, tmp_path):
    assert command("blocks")["blocks"][-1]["file"] == "gated.py"
    (tmp_path / "net.yaml").write_text(NETWORK)
    (folder / "gated.py").write_text("1 / 0\n" + GATED)
    assert "`gated.py`, line 1: ZeroDivisionError" in refusal("summary", tmp_path / "net.yaml")
    assert "left out" in refusal("blocks")


def test_arguments_need_no_annotation_or_help(folder):
    arguments = "sharpness: float = 1.0, shift=-0.5, act=nn.ReLU, *, wide=False"
    (folder / "gated.py").write_text(GATED.replace("sharpness: float = 1.0", arguments))
    options = installed()["gated"].options
    assert list(options) == ["channels", "stride", "sharpness", "shift", "wide"]
    assert options["shift"].check("-2") == -2


def test_yaml_and_links_neither_carry_nor_run_code(folder, tmp_path):
    network = from_yaml(NETWORK)
    assert "sigmoid" not in to_yaml(network) and unpack(pack(network)) == network
    data = network.as_stored()
    data[KEY]["gated"]["files"]["gated.py"] += f"open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(InputError, match="is not a known key"):
        from_yaml(json.dumps(data))
    assert not (tmp_path / "ran").exists()


def test_a_block_inside_an_arrangement_travels_too(folder):
    pair = {"layers": ["gated", "gated"]}
    network = Architecture.from_data({"blocks": {"pair": pair}, "layers": ["pair"]})
    sent = pickle.dumps(network)
    (folder / "gated.py").unlink()
    assert build(pickle.loads(sent))(torch.zeros(2, 3, 8, 8)).shape == (2, 32, 8, 8)


def test_a_draft_and_a_saved_network_outlive_their_block(folder, workspace):
    network = networks.save(workspace, from_yaml(NETWORK))
    drafts.put(workspace, "tab", drafts.Snapshot(network=network))
    (folder / "gated.py").unlink()
    assert drafts.latest(workspace).network == network
    for name in ("gates", drafts.latest(workspace).network):
        with pytest.raises(InputError, match=r"There is no block `gated`.*CONVSCOPE_BLOCKS"):
            convscope.summarise(name)
    (folder / "gated.py").write_text(GATED)
    assert convscope.load_architecture("gates") == network


SQUASHED = GATED.replace(FORWARD, "return values * squash(gates)")
SQUASH = "import math\nSCALE = math.e\n\ndef squash(x):\n    return (SCALE * x).sin()\n"
PASTED = {
    "the example": {},
    "a view": {"gated.py": VIEWING},
    "helpers": {"gated.py": SQUASH + SQUASHED},
    "a neighbour": {"gated.py": "from tools import squash\n" + SQUASHED, "tools.py": SQUASH},
    "postponed annotations": {"gated.py": "from __future__ import annotations\n" + GATED},
}
INCLUDED = {
    "a module": {
        "gated.py": "import tools\n" + SQUASHED.replace("squash", "tools.squash"),
        "tools.py": SQUASH + OTHER,
    },
    "a name of the export": {"gated.py": (SQUASH + SQUASHED).replace("SCALE", "MEAN")},
    "a name of its helpers": {"gated.py": (SQUASH + SQUASHED).replace("squash", "as_shown")},
    "a name of a block": {"gated.py": GATED.replace("GatedConv", "Classifier")},
    "a module of ours": {
        "gated.py": GATED.replace(".conv import ConvNormAct", " import conv").replace(
            "= ConvNormAct", "= conv.ConvNormAct"
        )
    },
}


@pytest.mark.parametrize("case", PASTED | INCLUDED)
def test_exported_python_stands_alone(folder, case, monkeypatch):
    for name, text in (PASTED | INCLUDED)[case].items():
        (folder / name).write_text(text)
    ours = blueprint().build().eval()
    source = python_source(blueprint())
    if case in PASTED:
        assert "\nclass GatedConv(" in source and "import_carried" not in source
    for name in [name for name in sys.modules if name.partition(".")[0] == "convscope"]:
        monkeypatch.setitem(sys.modules, name, None)
    exported = {"__name__": "exported"}
    exec(source, exported)
    theirs = exported["build"]().eval()
    monkeypatch.undo()
    theirs.load_state_dict(ours.state_dict())
    images = torch.randn(2, 3, 32, 32).contiguous(memory_format=torch.channels_last)
    assert torch.equal(theirs(images), ours(images))
