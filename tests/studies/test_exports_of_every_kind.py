"""Compressed runs under their true budgets, their fair controls, and every run in every file."""

import csv
import io
from xml.etree import ElementTree

import pytest

import convscope
from convscope import cli
from convscope.studies.comparison import verdict
from convscope.studies.controls import ControlRequest, missing_controls
from convscope.studies.costs import COSTS
from convscope.studies.report import SUFFIXES, comparison_file
from convscope.workspace.run import WEIGHTS
from tests.compress.making import compress
from tests.release.conftest import VALUES

KINDS = ("finished", "channels", "distilled", "int8", "detector")
PARENT, PRUNED, STUDENT, INT8, DETECTOR = (VALUES["ids"][kind] for kind in KINDS)


@pytest.fixture
def lab(released):
    """It has plain, extended, pruned, factorised, distilled and INT8 runs, and a detector."""
    return released


def by_run(entries):
    return {entry.run.id: entry for entry in entries}


def test_a_compressed_run_is_listed_under_its_true_budget_and_gets_no_verdict(lab, tmp_path):
    found = by_run(convscope.compare([PARENT, PRUNED, STUDENT, INT8], out=tmp_path / "a.csv"))
    rows = csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8-sig")))
    budgets = {row["runs"]: (row["budget"], row["conditions"].split(" · ")[1]) for row in rows}
    assert budgets == {
        PARENT: ("10 epochs",) * 2,
        PRUNED: ("10 epochs + 1 epoch",) * 2,
        STUDENT: ("2 epochs",) * 2,
        INT8: ("10 epochs",) * 2,
    }
    across = verdict(found[PRUNED], found[PARENT])
    assert across.outcome == "not comparable" and "10 epochs + 1 epoch" in across.text
    assert verdict(found[INT8], found[PARENT]).outcome == "unknown"


def test_a_comparison_opens_on_the_whole_family(lab):
    for run in lab.runs.finished():
        if run.created > lab.runs.get(INT8).created and not run.shipped:
            lab.runs.delete(run.id)
    assert {PARENT, PRUNED, STUDENT, INT8} <= by_run(convscope.compare()).keys()


def test_fair_controls_are_trained_once_and_share_their_runs_conditions(lab, capsys):
    assert cli.run(["compare", PARENT, PRUNED]) == 0
    assert "`little` trained for 1 epoch more. Add `--controls`" in capsys.readouterr().out
    everything = lab.runs.finished()
    assert len(ControlRequest(everything).plan(lab)) == 2  # one serves three methods
    found = by_run(convscope.compare([PRUNED, STUDENT, INT8], controls=True))
    controls = {entry.name: entry for entry in found.values() if entry.run.kind == "train"}
    assert controls["little"].run.parent == PARENT and controls["student"].run.parent is None
    assert verdict(controls["little"], found[PRUNED]).outcome == "unknown"
    assert verdict(controls["student"], found[STUDENT]).outcome == "unknown"
    assert missing_controls(everything, lab.runs.all()) == []


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_kind_of_run_is_in_every_file_whatever_its_name(lab, suffix):
    runs = [run for run in lab.runs.finished() if not run.shipped]
    lab.runs.update(DETECTOR, {"name": "a\x00b\x1bc\ufffed", "data": "e\x0bf"})
    lab.runs.update(PARENT, {"data_warnings": ("`red` has 3 \x07images.",)})
    lab.runs.path(STUDENT, WEIGHTS).write_bytes(b"cut")
    entries = convscope.compare(runs)
    assert len(entries) == len(runs)
    for cost in ("flops", "pytorch") if suffix != ".html" else ("flops",):
        text = comparison_file(lab, entries, COSTS[cost], suffix).decode("utf-8-sig")
        assert all(letter.isprintable() or letter in "\r\n" for letter in text)
        if suffix == ".svg":
            words = list(ElementTree.fromstring(text).itertext())
            assert cost != "flops" or "a b c d" in words
        else:
            assert "a b c d" in text and "little (INT8)" in text and "red has 3" in text
    if suffix == ".html":
        assert "damaged" in text


def test_the_report_shows_an_int8_runs_mistakes_and_says_why_they_have_no_heatmaps(
    workspace, tmp_path
):
    int8 = compress(workspace, workspace.runs.get("tiny-shuffle@fashion-mini"), int8=True)
    convscope.compare([int8], out=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert report.count('alt="The image"') == 8 and "There are no heatmaps." in report


def test_the_datas_warnings_reach_the_terminal(lab, capsys):
    lab.runs.update(PARENT, {"data_warnings": ("`red` has 3 images.",)})
    assert cli.run(["compare", PARENT, INT8]) == 0
    assert capsys.readouterr().out.count("Warning: `colours`: `red` has 3 images.") == 1
