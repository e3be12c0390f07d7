import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from convscope import cli
from convscope.data.builtin import shapes
from convscope.startup import collect_rarely
from convscope.workspace import Workspace
from tests.release.conftest import STORED

SHARED = Path(__file__).resolve().parents[2] / "shared"
collect_rarely()


def pytest_addoption(parser):
    about = "walk each story in all four views, and save a picture of every stop in this folder"
    parser.addoption("--pictures", type=Path, help=about)
    about = "also run the examples in the docs that train, and let them download library weights"
    parser.addoption("--all-examples", action="store_true", help=about)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own workspace."""
    monkeypatch.setenv("CONVSCOPE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def seeded():
    """Every test starts from the same random numbers, whatever ran before it."""
    _seed(0)


@pytest.fixture(autouse=True, scope="module")
def seeded_module():
    """The same for fixtures that a module's tests share."""
    _seed(0)


def _seed(value):
    random.seed(value)
    np.random.seed(value)
    torch.manual_seed(value)


@pytest.fixture
def workspace(home):
    return Workspace(home)


@pytest.fixture(scope="session")
def shared():
    """Reference files and real data, which are not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("there is no `shared` folder beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def small_data(tmp_path_factory):
    """An `.npz` folder of 1,200 + 240 shapes, on which an epoch takes well under a second."""
    folder, data = tmp_path_factory.mktemp("data") / "small", shapes.generate()
    folder.mkdir()
    for name, count in (("train", 1200), ("test", 240)):
        split = data.splits[name].take(slice(count))
        arrays = {"images": split.images, "labels": split.labels, "classes": data.outline.classes}
        np.savez(folder / f"{name}.npz", **arrays)
    return folder


@pytest.fixture(autouse=True)
def threads_restored():
    """The loop sets the number of threads, which is for a worker to do."""
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


@pytest.fixture
def command(capsys):
    def call(*arguments):
        assert cli.run([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


@pytest.fixture
def refusal(capsys):
    def call(*arguments):
        assert cli.run(list(map(str, arguments))) == 2
        return capsys.readouterr().err

    return call


@pytest.fixture
def released(home):
    """The default workspace, as release 0.2.0 left it."""
    shutil.unpack_archive(STORED / "workspace.zip", home)
    return Workspace(home)
