import pytest
import torch

from convscope.api.adding import add_model
from tests.models import networks


@pytest.fixture
def add(tmp_path, workspace):
    """Adds one of `networks` with its weights. Returns the run and the module."""

    def call(name, **options):
        module = getattr(networks, name)(**options.get("arguments", {})).eval()
        torch.save(module.state_dict(), tmp_path / "weights.pt")
        options = {"weights": tmp_path / "weights.pt", "name": "mine"} | options
        return add_model(f"{networks.__file__}:{name}", workspace=workspace, **options), module

    return call
