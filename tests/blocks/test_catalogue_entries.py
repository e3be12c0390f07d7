"""What every block in the catalogue must do."""

import ast
import copy
import re
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import torch
from placing import SHAPE, alone, step_of
from safetensors.torch import load, save

from convscope import blocks
from convscope.architecture import build, fit, from_yaml, to_yaml
from convscope.architecture.definitions import catalogue

LINK = r"https://(arxiv\.org/abs/\d{4}\.\d{4,5}|doi\.org/10\.\d{4}/\S+)"
ODD = (32, 13, 9)
# Their windows are not padded, so they round an odd size down.
UNPADDED = {"pool", "lp-pool", "mixed-pool", "stochastic-pool", "patch-embedding"}
STRIDED = [name for name, entry in catalogue().items() if "stride" in entry.options]


def other_choices():
    """Each switch and each choice of each block, but for the long lists that blocks share."""
    for name, entry in catalogue().items():
        for key, option in entry.options.items():
            if key not in ("activation", "norm") or key == name:
                values = (True, False) if option.kind is bool else option.choices
                yield from ((name, key, value) for value in values if value != option.default)


def outputs_of(module, x):
    result = module(x)
    return result if isinstance(result, tuple) else (result,)


def check_training_step(net, *, bfloat16=False):
    torch.manual_seed(0)
    layout = torch.channels_last if bfloat16 else torch.contiguous_format
    module = build(net).to(memory_format=layout)
    x = torch.randn(2, *net.input).to(memory_format=layout).requires_grad_()
    given = x.clone()
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        outputs = outputs_of(module, given)
    assert tuple(output.shape[1:] for output in outputs) == fit(net).steps[0].out_shapes
    assert torch.equal(given, x), "the block changed its input"
    sum((output * torch.randn_like(output)).sum() for output in outputs).backward()
    for name, tensor in [("input", x), *module.named_parameters()]:
        assert tensor.grad is not None, name
        assert tensor.grad.isfinite().all(), name


@pytest.mark.parametrize("name", catalogue())
def test_block_trains_and_is_saved(name):
    net = alone(name)
    check_training_step(net)
    check_training_step(alone(name, ODD))
    check_training_step(net, bfloat16=True)

    assert from_yaml(to_yaml(net)) == net
    original, restored, x = build(net), build(net), torch.randn(2, *SHAPE)
    original(x)  # moves the running statistics off their defaults
    restored.load_state_dict(load(save(original.state_dict())))
    expected = outputs_of(original.eval(), x)
    for twin in (restored, copy.deepcopy(original)):
        torch.testing.assert_close(outputs_of(twin.eval(), x), expected, rtol=0, atol=0)


@pytest.mark.parametrize(("name", "key", "value"), list(other_choices()))
def test_every_choice_trains(name, key, value):
    check_training_step(alone(name, ODD, **{key: value}))


@pytest.mark.parametrize("name", sorted(set(STRIDED) - UNPADDED))
def test_strided_block_gives_the_size_of_a_padded_convolution(name):
    options = {"channels": 48} if "channels" in catalogue()[name].options else {}
    check_training_step(alone(name, ODD, stride=2, **options))
    channels, *size = step_of(name, ODD, stride=2, **options).shape
    assert size == [7, 5]
    assert channels == options.get("channels", channels)


@pytest.mark.parametrize("name", catalogue())
def test_block_takes_a_single_pixel_or_says_why_not(name):
    step = step_of(name, (32, 1, 1))
    if name in UNPADDED:
        assert "the window is larger than the map" in step.cause
    else:
        assert outputs_of(build(alone(name, (32, 1, 1))), torch.randn(2, 32, 1, 1))[0].numel()


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("split", {"parts": 3}, "3 equal parts need a multiple of 3 channels, not 32"),
        ("channel-shuffle", {"groups": 5}, "5 groups need a multiple of 5 channels, not 32"),
        ("transformer", {"heads": 3}, "3 heads need a multiple of 3 channels, not 32"),
        ("involution", {"channels": 24}, "groups of 16 need a multiple of 16 channels, not 24"),
        ("ghost", {"kernel": 4}, "the kernel must be odd, so that it has a centre, not 4"),
        ("inception", {"kernel": 4}, "the kernel must be odd"),
        ("pool", {"padding": 2}, "padding must be at most half the kernel of 2, not 2"),
        ("norm-free", {"channels": 2}, "at least 2 channels in and 4 out, not 32 and 2"),
        ("gsconv", {"channels": 9}, "4 groups must divide"),
        ("res2net", {"channels": 8}, "at least 12, not 8"),
        ("gather-excite", {"extent": 6}, "the extent must be 0, 2, 4, 8, 16 or 32, not 6"),
        ("classifier", {"class_maps": True, "pooling": "none"}, "class maps need maps and pooling"),
    ],
)
def test_bad_options_are_explained(name, options, reason):
    assert reason in step_of(name, **options).cause


def test_entries_are_described():
    for name, entry in catalogue().items():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)
        assert entry.sentence.endswith("."), name
        assert not entry.paper or re.search(r", \d{4}$", entry.paper), name
        assert not entry.url or re.fullmatch(LINK, entry.url), name
        assert all(option.help.text for option in entry.options.values()), name


def test_a_paper_has_one_link_of_its_own():
    pairs = {(entry.paper, entry.url) for entry in catalogue().values()}
    urls = [url for _, url in pairs if url]
    assert len(pairs) == len(dict(pairs))
    assert len(urls) == len(set(urls))


def top_level_meanings(path):
    """Each name that a block file binds, and where its value comes from."""
    home = f"convscope.blocks.{path.stem}"
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        match node:
            case ast.Import(names=names):
                yield from ((alias.asname or alias.name, alias.name) for alias in names)
            case ast.ImportFrom(module=module, names=names):
                yield from ((a.asname or a.name, f"{module}.{a.name}") for a in names)
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                yield name, f"{home}.{name}"
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name, f"{home}.{name}"


def test_block_files_can_be_pasted_into_one():
    meanings = defaultdict(set)
    for path in Path(blocks.__file__).parent.glob("*.py"):
        if path.stem not in ("__init__", "catalogue", "options", "signature"):
            for name, origin in top_level_meanings(path):
                meanings[name].add(origin)
    assert {name: origins for name, origins in meanings.items() if len(origins) > 1} == {}
    origins = set().union(*meanings.values())
    packages = {o.split(".")[0] for o in origins if not o.startswith("convscope.blocks.")}
    assert packages - sys.stdlib_module_names == {"torch", "torchvision", "timm"}
