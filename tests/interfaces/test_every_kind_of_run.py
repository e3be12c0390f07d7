"""Every kind of run goes through every view, command and export, and gives a result or a reason."""

import shutil
from argparse import ArgumentParser

import pytest
import streamlit as st
import timm
import torch
from streamlit.testing.v1 import AppTest
from torch import nn

import convscope
from components.common import server
from components.common.choices import LIBRARY, RUN
from convscope import cli
from convscope.api.requests import TrainRequest
from convscope.api.session import Session
from convscope.jobs.kinds import job_for
from convscope.jobs.protocol import Child, File, Orders
from convscope.recipe import make_recipe
from convscope.resources import APP_FOLDER, ASSETS
from convscope.workspace import Workspace, networks
from convscope.workspace.added import evaluations_of
from tests.compress.making import add
from tests.release.conftest import STORED, VALUES

BRANCHED = """
input: [3, 16, 16]
layers:
  - {block: conv, channels: 8, stride: 2, id: stem}
  - {block: classifier, from: stem, id: a}
  - {block: classifier, from: stem, id: b}
  - {block: add, from: [a, b], id: joint}
"""
STORED_KINDS = [kind for kind in VALUES["ids"] if kind not in ("extended", "with policy")]
KINDS = [
    *STORED_KINDS,
    "search",
    "policy search",
    "library",
    "frozen",
    "branch",
    "without data",
    "added",
    "evaluated",
]
PHOTO = ASSETS / "photos" / "cat.jpg"
# By command. Each gets the run's id first.
USES = {
    "summary": [[], ["--winograd"]],
    "review": [[], ["--label-errors"]],
    "explain": [[PHOTO, "--out", "{out}/map.png"]],
    "explore": [[PHOTO, "--out", "{out}/view.html"]],
    "redundancy": [[]],
    "predict": [[PHOTO, "--out", "{out}/labels.csv"]],
    "evaluate": [["--data", "{data}"]],
    "robustness": [["--images", "4"]],
    "compare": [
        [VALUES["ids"]["finished"], "--out", f"{{out}}/comparison.{suffix}"]
        for suffix in ("csv", "tex", "svg", "html")
    ],
    "best": [["--macs", "1G"]],
    "export": [
        ["--format", name, "--out", f"{{out}}/model.{name}"]
        for name in ("python", "onnx", "yaml", "svg", "run")
    ],
    "link": [[]],
    "psnc": [[]],
    "connections": [[]],
    "train": [["--data", "{data}", "--recipe", "fine-tune", "--epochs", "0.1"]],
    "extend": [["--epochs", "0.1"]],
    "rename": [["*another* <name>"]],
}
# These take minutes, or change the run. The Compress page plans a compression of each kind.
TESTED_ELSEWHERE = {"compress", "search", "resume", "stop", "delete"}
# The other pages do not offer a run that has made no model, and open on their usual example.
PAGES_FOR_ALL = ["inspect", "train", "compare", "compress"]
PAGES = [*PAGES_FOR_ALL, "explore", "explore", "features", "explain", "predict"]


def train_here(workspace, *arguments):
    (planned,) = TrainRequest(*arguments).plan(workspace)
    run = add(workspace, planned)
    for event in job_for(workspace, run, 1, local=True).events(Orders):
        if isinstance(event, File):
            workspace.runs.write(run.id, event.name, event.content)
        elif isinstance(event, Child):
            workspace.runs.add([(event.run, event.files)], None)
        else:
            workspace.runs.update(run.id, event.changes, curve=event.curve)
    return run.id


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A workspace with one run of each kind, and their ids."""
    folder = tmp_path_factory.mktemp("kinds")
    shutil.unpack_archive(STORED / "workspace.zip", folder)
    workspace = Workspace(folder)
    ids = VALUES["ids"] | {"search": VALUES["search"]["id"]}
    ids["policy search"] = VALUES["policy_search"]["id"]
    brief = make_recipe(epochs=1, precision="float32")
    with pytest.MonkeyPatch.context() as patch:
        create = timm.create_model
        patch.setattr(timm, "create_model", lambda name, pretrained, **rest: create(name, **rest))
        small = make_recipe(brief, size=32)
        ids["library"] = train_here(workspace, ["timm:test_resnet"], "colours", small)
    frozen = make_recipe("frozen", epochs=1)
    ids["frozen"] = train_here(workspace, [ids["finished"]], "colours", frozen)
    ids["branch"] = train_here(workspace, [convscope.from_yaml(BRANCHED)], "colours", brief) + "-1"
    ids["without data"] = train_here(workspace, ["little"], "colours", brief)
    workspace.runs.update(ids["without data"], {"fingerprint": "of other images"})
    module = nn.Sequential(nn.Conv2d(3, 4, 3, 2), nn.ReLU(), nn.Flatten(), nn.LazyLinear(3))
    module(torch.zeros(1, 3, 16, 16))
    labels = workspace.data.load("colours").classes
    added = convscope.add_model(
        module, name="mine", input="3x16x16", labels=labels, workspace=workspace
    )
    convscope.evaluate(added.id, "colours", workspace=workspace)
    ids["added"] = added.id
    (ids["evaluated"],) = (run.id for run in evaluations_of(workspace, added))
    return workspace, ids


def test_a_network_is_not_saved_under_an_added_models_name(lab):
    workspace, _ = lab
    assert (
        networks.save(workspace, convscope.from_yaml(BRANCHED).replace(name="mine")).name
        == "mine-2"
    )


def test_every_command_that_takes_a_run_is_listed():
    (commands,) = (action.choices for action in cli.make_parser()._actions if action.choices)
    taking = {
        name
        for name, parser in commands.items()
        if name != "compress"
        and any(word in ArgumentParser.format_usage(parser).split() for word in ("RUN", "MODEL"))
    }
    assert taking <= USES.keys() | TESTED_ELSEWHERE


@pytest.mark.parametrize("kind", KINDS)
def test_every_command_gives_a_result_or_a_reason(lab, kind, tmp_path, monkeypatch, capsys):
    workspace, ids = lab
    monkeypatch.setenv("CONVSCOPE_HOME", str(workspace.folder))
    places = {"out": tmp_path, "data": "boxes" if kind == "detector" else "colours"}
    results = set()
    for name, uses in USES.items():
        for arguments in uses:
            filled = [str(argument).format(**places) for argument in arguments]
            status = cli.run([name, ids[kind], *filled])
            printed = capsys.readouterr()
            if status == 0:
                assert printed.out.strip(), (name, filled)
                results.add(name)
            else:
                reason = printed.err.splitlines()[-1]
                assert status == 2 and reason.endswith((".", "?")), (name, filled, reason)
                assert "Error" not in reason and "Errno" not in reason, (name, filled, reason)
    if workspace.runs.get(ids[kind]).test_score is not None:
        assert results >= {"summary", "predict", "evaluate", "compare", "export"}


@pytest.mark.parametrize("kind", KINDS)
def test_every_view_gives_a_result_or_a_reason(lab, kind, monkeypatch):
    workspace, ids = lab
    for choice in (RUN, LIBRARY):
        workspace.choices.put(choice, f'"{ids[kind]}"')
    has_model = kind == "added" or workspace.runs.get(ids[kind]).test_score is not None
    tabs = st.tabs
    found, wanted = [], None

    def opening(labels, **options):
        found.extend(label for label in labels if label not in found)
        return tabs(labels, **options | ({"default": wanted} if wanted in labels else {}))

    def page_script(path):
        import runpy

        from components.common.messages import showing_errors

        with showing_errors():
            runpy.run_path(path)

    monkeypatch.setattr(st, "tabs", opening)
    monkeypatch.setattr(st, "page_link", lambda *_, **__: None)  # a page alone knows no other
    with Session(workspace) as session:
        monkeypatch.setitem(server._sessions, None, session)
        for name in PAGES if has_model else PAGES_FOR_ALL:
            found[:] = [None]
            for wanted in found:
                if len(found) > 1 and wanted == found[1]:
                    continue  # the first view is the one that the page opened with
                path = str(APP_FOLDER / "pages" / f"{name}.py")
                page = AppTest.from_function(page_script, args=[path], default_timeout=300).run()
                assert not page.exception, (name, wanted, page.exception[0].stack_trace)
                assert page.title[0].value == name.title()
