"""A method is one file: the docs' example is put into a copy of the package, and used."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch

import convscope
from convscope.compress.methods import METHODS
from convscope.errors import InputError
from convscope.workspace import Workspace
from convscope.workspace.lookup import find_model
from convscope.workspace.run import WEIGHTS
from convscope.workspace.run_file import add_run_file, run_bytes
from tests.interfaces.manual import ROOT, examples

USE = """
import runpy, sys, convscope
from convscope import cli
from streamlit.testing.v1 import AppTest

parent, script = sys.argv[1:]
assert cli.run(["compress", parent, "--share-weights", "3", "--epochs", "1", "--json"]) == 0
convscope.export_model(convscope.compression_results(parent)[1].run, "python", "shared.py")

assert "`--share-weights BITS` (up to 8)" in runpy.run_path(script)["render"]()

form = AppTest.from_string(f'''
from components.common.server import workspace
from components.compress.form import compression_form
compression_form(workspace().runs.get({parent!r}))
''', default_timeout=90)
form.session_state["choices"] = {"compress-methods": ["Share weights"]}
form.run()
assert not form.exception, form.exception
assert [(box.label, box.value) for box in form.number_input][0] == ("Bits a weight", 4)
"""


def test_a_method_in_one_file_gets_its_flag_form_docs_and_exports(lab, parent, tmp_path):
    package = shutil.copytree(Path(convscope.__file__).parent, tmp_path / "convscope")
    (code,) = examples(ROOT / "docs" / "compression-methods.md", "python")
    (package / "compress" / "methods" / "sharing.py").write_text(code, "utf-8")
    workspace = Workspace(tmp_path / "home")
    (tmp_path / "parent.zip").write_bytes(run_bytes(lab, parent))
    parent_there = add_run_file(workspace, tmp_path / "parent.zip", "parent")
    convscope.keep_data(parent.data_reference, workspace=workspace)
    places = {"CONVSCOPE_HOME": str(workspace.folder), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", USE, parent_there.id, ROOT / "scripts" / "compress_docs.py"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | places, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()

    run = workspace.runs.get(json.loads(done.stdout)["run"]["id"])
    assert (run.name, run.settings["share_weights"]) == ("small (shared weights)", 3)
    assert run.test_score > parent.test_score - 0.15
    weights = workspace.runs.read(run.id, WEIGHTS)
    assert len(weights) < 0.5 * len(lab.runs.read(parent.id, WEIGHTS))
    assert torch.uint8 in {tensor.dtype for tensor in safetensors.torch.load(weights).values()}
    exported = runpy.run_path(str(tmp_path / "shared.py"))["load"]()
    assert len(exported.stem.conv.weight.unique()) <= 8

    with pytest.raises(InputError, match="`shared`, a method that this Convscope does not have"):
        find_model(workspace, run)


def test_no_two_methods_share_an_option_a_title_or_a_place_in_the_order():
    names = [option.name for method in METHODS for option in method.options()]
    for values in (names, [m.title for m in METHODS], [m.order for m in METHODS]):
        assert len(set(values)) == len(values)
    assert all(method.switches() for method in METHODS)


def test_the_table_of_methods_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "compress_docs.py"))
    assert script["render"]() == script["PAGE"].read_text("utf-8")
    assert all(method.about in script["render"]() for method in METHODS)


def test_the_parser_is_made_without_pytorch():
    code = "import sys, convscope.cli as c; c.make_parser().format_help(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "convscope.commands.compress" in modules and "torch" not in modules
