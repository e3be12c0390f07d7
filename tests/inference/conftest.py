import pytest

from convscope.data.builtin import shapes
from convscope.data.images import encoded
from convscope.data.preprocessing import to_image
from tests.compress.conftest import int8, lab, parent, reshaped  # noqa: F401


@pytest.fixture(scope="session")
def shape_files():
    """Sixty PNGs by path, in a folder for each class, that `parent` has never seen."""
    data = shapes.generate()
    split = data.splits["test"].take(slice(-60, None))
    return {
        f"{data.classes[label]}/{number}.png": encoded(to_image(image))
        for number, (image, label) in enumerate(zip(split.images, split.labels, strict=True))
    }


@pytest.fixture(autouse=True)
def home(lab, monkeypatch):  # noqa: F811
    """These tests share a workspace, so that each data set is prepared once."""
    monkeypatch.setenv("CONVSCOPE_HOME", str(lab.folder))
    return lab.folder


@pytest.fixture
def scenes(workspace):
    return workspace.data.load("shapes-boxes")
