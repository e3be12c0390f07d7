import pytest

from convscope.blocks.catalogue import SCRIPTED
from tests.blocks.own import GATED


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """`CONVSCOPE_BLOCKS`, with the example of the docs in it."""
    path = tmp_path / "my blocks"
    path.mkdir()
    (path / "gated.py").write_text(GATED)
    monkeypatch.setenv("CONVSCOPE_BLOCKS", str(path))
    return path


@pytest.fixture(autouse=True)
def no_scripted_blocks():
    yield
    SCRIPTED.clear()
