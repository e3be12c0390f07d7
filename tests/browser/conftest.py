import pytest

from tests.driving import chromium, serve, visit


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server a module. It is offline: no model hub is asked, and none is cached."""
    folder = tmp_path_factory.mktemp("server")
    with serve(folder / "home", HF_HUB_OFFLINE="1", HF_HOME=str(folder / "hub")) as process:
        process.home = folder / "home"
        yield process


@pytest.fixture
def app(browser, server):
    with visit(browser, server.url) as opened:
        yield opened
