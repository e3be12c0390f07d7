"""Every way of starting the app."""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import psutil
import pytest

from app import PAGES
from tests.driving import serve, visit
from tests.speaking import Caller

ROOT = Path(__file__).parents[2]


def assert_loopback_only(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.parametrize("name", PAGES)
def test_a_deep_link_is_the_first_visit_to_a_fresh_server(browser, home, tmp_path, name):
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.headless=true"]
    with (
        serve(home, [*command, "--server.port"], cwd=tmp_path, HF_HUB_OFFLINE="1") as server,
        visit(browser, server.url, scheme="dark") as app,
    ):
        app.open(name)
        assert app.page.get_by_test_id("stTopNavLink").count() == len(PAGES)
        assert app.page.get_by_test_id("stAlertContentError").count() == 0
        assert_loopback_only(server)


def test_a_request_under_a_foreign_name_or_through_a_proxy_is_refused(server):
    def status(**headers):
        return Caller(server.url).ask("GET", "/", **headers).status

    hosts = ("localhost:1", "[::1]", "rebound.example")
    assert [status(Host=host) for host in hosts] == [200, 200, 403]
    assert status(**{"X-Forwarded-For": "127.0.0.1"}) == 403


def test_the_wheel_installs_one_name_and_starts_from_any_folder(browser, home, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == {"convscope"}

    # A new environment that borrows the dependencies, but not the checkout.
    folder = tmp_path / "environment"
    venv.create(folder)
    (site,) = folder.glob("lib/*/site-packages")
    install = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "install"]
    subprocess.run([*install, "--no-deps", "--no-index", wheel], check=True)
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    command = [folder / "bin" / "convscope", "--no-browser", "--port"]
    with serve(home, command, cwd=tmp_path) as server, visit(browser, server.url) as app:
        app.open().sees("block5").go("compare").sees("tiny-pdconv")
        assert_loopback_only(server)
        children = psutil.Process(server.pid).children()
        assert children
    assert psutil.wait_procs(children, timeout=30)[1] == []
