import pytest

from convscope import from_yaml
from convscope.jobs.kinds.train.planning import plan_study
from convscope.recipe import make_recipe
from convscope.workspace import Workspace
from tests.compress.making import add, compress, work

NETWORK = """
name: small
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, stride: 2, id: stem}
  - {block: residual, channels: 32, stride: 2, id: block}
  - {block: classifier, id: head}
"""


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="session")
def parent(lab, small_data):
    recipe = make_recipe(epochs=6, size=32, precision="float32", threads=1)
    (planned,) = plan_study(lab, [from_yaml(NETWORK)], str(small_data), recipe)
    return work(lab, add(lab, planned))


@pytest.fixture(scope="session")
def reshaped(lab, parent):
    return compress(lab, parent, channels=0.25, rank_by="redundancy", low_rank=0.3, epochs=3)


@pytest.fixture(scope="session")
def int8(lab, reshaped):
    return compress(lab, reshaped, int8=True)
