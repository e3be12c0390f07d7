import re

import pytest
import timm
import torch
import torchvision

from convscope.architecture import Architecture, build, gallery
from convscope.architecture.definitions import catalogue
from scripts.block_docs import PAGE, render
from tests.blocks.own import GATED


def test_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == render(), "run `python scripts/block_docs.py`"


@pytest.fixture
def example_block(tmp_path, monkeypatch):
    (tmp_path / "gated.py").write_text(GATED, encoding="utf-8")
    monkeypatch.setenv("CONVSCOPE_BLOCKS", str(tmp_path))
    return "gated"


def test_example_adds_a_block(example_block):
    layer = {"block": example_block, "channels": 8, "stride": 2, "sharpness": 2}
    network = build(Architecture.from_data({"layers": [layer]}))
    assert network(torch.randn(2, 3, 32, 32)).shape == (2, 8, 16, 16)


def test_survey_names_only_what_exists():
    known = {*catalogue(), *gallery.names()}
    known |= {f"timm:{name}" for name in timm.list_models()}
    known |= {f"torchvision:{name}" for name in torchvision.models.list_models()}
    known |= {key for entry in catalogue().values() for key in entry.options}
    survey = PAGE.with_name("survey.md").read_text(encoding="utf-8")
    rows = "\n".join(line for line in survey.splitlines() if line.startswith("|"))
    named = set(re.findall(r"`([^`]+)`", rows))
    assert named and named - known == set()
