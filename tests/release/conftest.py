import json
import shutil
from pathlib import Path

import pytest

from convscope.workspace import Workspace

STORED = Path(__file__).with_name("0.2.0")
VALUES = json.loads((STORED / "values.json").read_text("utf-8"))


@pytest.fixture
def released(home):
    """The default workspace, as release 0.2.0 left it."""
    shutil.unpack_archive(STORED / "workspace.zip", home)
    return Workspace(home)
