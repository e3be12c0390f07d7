"""The examples in the docs are run."""

import re
import shlex
from pathlib import Path

import pytest

from convscope import cli, from_yaml
from convscope.architecture import fit, gallery
from convscope.architecture.definitions import catalogue

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for line in "".join(examples(page, "sh")).splitlines():
        if line.startswith("convscope"):
            cli.make_parser().parse_args(shlex.split(line, comments=True)[1:])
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
