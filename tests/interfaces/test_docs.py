"""The docs agree with the product."""

import re

import pytest

from convscope import cli, from_yaml
from convscope.architecture import fit, gallery
from convscope.architecture.definitions import catalogue
from tests.interfaces.manual import PAGES, ROOT, commands, examples


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for words in commands(page):
        cli.make_parser().parse_args(words)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_architecture_example_fits():
    (text,) = examples(ROOT / "docs" / "building.md", "yaml")
    assert fit(from_yaml(text)).require().step("aux").shape == (10,)


def test_the_python_example_runs(capsys):
    (code,) = examples(ROOT / "docs" / "interfaces.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.count("(2 seeds)") == 2


def test_the_readme_counts_right():
    text = (ROOT / "README.md").read_text("utf-8")
    assert f"{len(catalogue())} kinds of block" in text
    assert f"one of {len(gallery.names())} from the gallery" in text
