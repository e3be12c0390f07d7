"""Every way of starting the app."""

import sys
from pathlib import Path

import psutil
import pytest

from app import MENUS, PAGES
from tests.driving import serve, visit
from tests.protocol_client import Client

ROOT = Path(__file__).parents[2]


def assert_loopback_only(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Started by Streamlit's own command, from another folder."""
    folder = tmp_path_factory.mktemp("streamlit")
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.headless=true"]
    with serve(folder / "home", [*command, "--server.port"], folder, HF_HUB_OFFLINE="1") as process:
        yield process


def test_a_deep_link_is_the_first_visit_to_a_fresh_server(browser, server):
    """On which Streamlit could run the page without `app.py`."""
    with visit(browser, server.url, scheme="dark") as app:
        app.open("learn")
        for name in PAGES:
            assert app.page.get_by_test_id("stTopNavLink").count() == len(PAGES) - len(MENUS)
            assert app.go(name).page.get_by_test_id("stAlertContentError").count() == 0
    assert_loopback_only(server)


def test_a_request_under_a_foreign_name_or_through_a_proxy_is_refused(server):
    def status(**headers):
        return Client(server.url).ask("GET", "/", **headers).status

    hosts = ("localhost:1", "[::1]", "rebound.example")
    assert [status(Host=host) for host in hosts] == [200, 200, 403]
    assert status(**{"X-Forwarded-For": "127.0.0.1"}) == 403
