import sqlite3
import time
from contextlib import closing

import pytest

from convscope.lessons.catalogue import TEACHERS_FOLDER
from convscope.workspace import Workspace
from convscope.workspace.photos import remove_photos
from convscope.workspace.workspace import DATABASE
from tests.driving import chromium, serve, visit


@pytest.fixture(scope="package")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    """It is offline: no model hub is asked, and none is cached."""
    folder = tmp_path_factory.mktemp("server")
    (lessons := folder / "lessons").mkdir()
    places = {"HF_HOME": str(folder / "hub"), TEACHERS_FOLDER: str(lessons)}
    with serve(folder / "home", HF_HUB_OFFLINE="1", **places) as process:
        process.home, process.lessons = folder / "home", lessons
        yield process


@pytest.fixture(scope="module")
def server(running):
    """Starting one takes longer than most tests, so each module gets an emptied workspace."""
    yield running
    workspace = Workspace(running.home)
    while active := workspace.runs.active():
        workspace.runs.stop(active[-1].id)
        time.sleep(0.2)
    remove_photos(workspace, workspace.photos.all())
    with closing(sqlite3.connect(running.home / DATABASE, timeout=30)) as database, database:
        for table in ("runs", "shelves"):
            database.execute(f"DELETE FROM {table}")
    for name in workspace.data.kept():
        workspace.data.delete(name)


@pytest.fixture
def app(browser, server):
    with visit(browser, server.url) as opened:
        yield opened
