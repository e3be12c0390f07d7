import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest
import torch

from convscope.api.adding import add_model
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.usercode.slicing import needed_part
from convscope.workspace.lookup import find_blueprint

NET = """
from torch import nn
{imports}

class Net(nn.Module):
    def __init__(self, classes=3):
        super().__init__()
        self.conv = nn.Conv2d(3, {width}, 3)
        self.fc = nn.Linear({width}, classes)

    def forward(self, x):
        return self.fc(self.conv(x).mean((2, 3)))
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    return folder


def width_of(workspace, name):
    stored = find_blueprint(workspace, name).model_dump_json()
    return Blueprint.model_validate_json(stored).build().conv.out_channels


def test_files_with_the_same_names_do_not_collide_and_can_be_deleted(tmp_path, workspace):
    for width in (4, 7):
        net = NET.format(imports="import utils", width="utils.WIDTH")
        folder = write(tmp_path / "project", {"model.py": net, "utils.py": f"WIDTH = {width}"})
        add_model(f"{folder}/model.py:Net", f"net{width}")
        shutil.rmtree(folder)
    assert [width_of(workspace, name) for name in ("net4", "net7")] == [4, 7]
    assert not {"utils", "model"} & sys.modules.keys()


@pytest.mark.parametrize(
    ("imports", "width"),
    [
        ("from .parts import WIDTH", "WIDTH"),
        ("from . import parts", "parts.WIDTH"),
        ("from parts import *", "WIDTH"),
        ("import zoo.parts", "zoo.parts.WIDTH"),
        ("from common.sizes import WIDTH", "WIDTH"),
        ("import json, os", "json.load(open(os.path.dirname(__file__) + os.sep + 'size.json'))"),
        ("def width():\n    import parts\n    return parts.WIDTH", "width()"),
    ],
)
def test_neighbours_are_found_however_they_are_imported(imports, width, tmp_path, workspace):
    files = {
        "zoo/__init__.py": "from .net import *",
        "zoo/net.py": NET.format(imports=imports, width=width),
        "zoo/parts.py": "WIDTH = 5",
        "zoo/size.json": "5",
        "zoo/unused.py": "SECRET = 1",
        "common/sizes.py": "WIDTH = 5",
    }
    folder = write(tmp_path / "project", files)
    add_model(f"{folder}/zoo/net.py:Net", "mine")
    shutil.rmtree(folder)
    assert width_of(workspace, "mine") == 5
    assert "SECRET" not in str(find_blueprint(workspace, "mine").source.as_data())


def test_a_script_does_not_train_when_it_is_added(tmp_path, workspace):
    before = f"""
import argparse
import not_installed
parser = argparse.ArgumentParser()
parser.add_argument("--width", default=6)
options = parser.parse_args()
x = open({str(tmp_path / "downloaded")!r}, "w")
SIZES = {{}}
SIZES["width"] = options.width
"""
    after = "net = Net()\nfor epoch in range(10**9):\n    net(x)\n"
    write(tmp_path, {"train.py": NET.format(imports=before, width='SIZES["width"]') + after})
    run = add_model(f"{tmp_path}/train.py:Net", "mine", arguments={"classes": 4})
    assert (width_of(workspace, run), run.params) == (6, 168 + 28)
    assert not (tmp_path / "downloaded").exists()
    assert run.settings["trained"] is False and "random" in run.settings["notes"][0]


def test_definitions_that_are_looked_up_by_name_are_kept():
    text = "def a(): return 1\n\ndef b(): return globals()['a']()\nprint(b())\n"
    assert needed_part(text, "b") == "def a(): return 1\n\ndef b(): return globals()['a']()\n"


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("class Net(:\n", "Net", "`net.py`, line 1"),
        ("\n\nimport not_installed\nNet = not_installed.Net", "Net", "line 3: ModuleNotFound"),
        ("def Net():\n    return 1 / 0", "Net", "`net.py`, line 2: ZeroDivisionError"),
        ("def Net(width): ...", "Net", "argument: 'width'"),
        ("def Net(): return 3", "Net", "not a plain nn.Module"),
        ("def Net(): raise SystemExit(1)", "Net", "SystemExit"),
        ("def Net(): ...", "net", "Did you mean `Net`"),
        ("def Net(): ...", "", "`net.py:Net`"),
    ],
)
def test_faulty_code_is_reported_with_its_place(text, name, message, tmp_path, workspace):
    write(tmp_path, {"net.py": text})
    with pytest.raises(InputError, match=message):
        add_model(f"{tmp_path}/net.py:{name}", "mine")
    assert workspace.runs.find("mine") is None


def test_code_that_would_need_a_file_later_is_refused(tmp_path, monkeypatch):
    loading = "import torch\ndef trained():\n    torch.load('best.pt')\n    return Net()"
    write(tmp_path, {"net.py": NET.format(imports=loading, width=4)})
    monkeypatch.chdir(tmp_path)
    torch.save({}, "best.pt")
    with pytest.raises(InputError, match=r"reads `best\.pt`.*--weights"):
        add_model("net.py:trained", "mine")


def test_the_exported_file_needs_neither_the_code_nor_convscope(tmp_path, command):
    net = NET.format(imports="from utils import WIDTH", width="WIDTH")
    net = net.replace("(2, 3)))", "(2, 3))).softmax(1)")
    folder = write(tmp_path / "project", {"net.py": net, "utils.py": "'''Sizes.'''\nWIDTH = 4"})
    command("add", f"{folder}/net.py:Net", "--name", "mine", "--crop", 0.5)
    shutil.rmtree(folder)
    photo = Path(__file__).parents[2] / "assets" / "photos" / "cat.jpg"
    (expected,) = command("predict", "mine", photo)
    command("export", "mine", "--format", "python", "--out", tmp_path / "mine.py")
    assert "import convscope" not in (tmp_path / "mine.py").read_text()
    printed = subprocess.check_output(
        [sys.executable, "-I", tmp_path / "mine.py", photo], text=True
    )
    assert f"{expected['label']} ({expected['probability']:.1%})" in printed


def test_a_package_that_has_gone_is_named(tmp_path, workspace, monkeypatch):
    lazily = "def width():\n    import installed_sizes\n    return installed_sizes.WIDTH"
    write(tmp_path, {"project/net.py": NET.format(imports=lazily, width="width()")})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "installed_sizes", SimpleNamespace(WIDTH=4))
        add_model(f"{tmp_path}/project/net.py:Net", "mine")
    with pytest.raises(InputError, match=r"`mine` cannot be built.*installed_sizes"):
        width_of(workspace, "mine")


def test_a_constructor_may_calculate_with_tensors(tmp_path):
    write(
        tmp_path, {"net.py": NET.format(imports="import torch", width="int(torch.ones(5).sum())")}
    )
    assert add_model(f"{tmp_path}/net.py:Net", "mine").params == 140 + 18
