"""A shared server on loopback, with visitors in browsers of their own."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from app import PAGES
from convscope.api.linking import make_link
from convscope.architecture import edits, gallery, to_yaml
from convscope.architecture.links import Link, read_link
from convscope.sharing.access import Access
from convscope.sharing.visitor import VISITORS
from convscope.workspace import Workspace
from convscope.workspace.database import DATABASE
from tests.browser.building import card, layer_ids
from tests.driving import serve, visit
from tests.protocol_client import Client, Tab

LESSON = edits.append(gallery.load("tiny-se"), "eca").replace(name="lesson")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    home, flags = folder / "home", ["--shared", "--memory-quota", "0.03"]
    Workspace(home).networks.put("exam", to_yaml(LESSON.replace(name="exam")))
    with (
        (folder / "printed").open("w") as printed,
        serve(home, flags=flags, stdout=printed, HF_HUB_OFFLINE="1") as process,
    ):
        Client(process.url).ask("GET", "/")
        process.home, process.code = home, Access(home).code
        assert f"Access code:  {process.code}" in (folder / "printed").read_text()
        yield process


def test_a_link_passes_the_sign_in_page_and_becomes_the_visitors_own(app, server):
    link = make_link(LESSON, server=server.url)
    app.page.goto(link)
    app.page.get_by_label("Access code").fill("WRONG")
    app.page.keyboard.press("Enter")
    app.sees("That is not the code").page.get_by_label("Access code").fill(server.code)
    app.page.keyboard.press("Enter")
    app.sees("Opened your own copy").settle()
    assert app.page.url == f"{server.url}/build" and "convscope" not in app.page.evaluate(
        "document.cookie"
    )
    app.page.locator("[data-block=ghost]").click()
    card(app, "ghost1").wait_for()
    mine = layer_ids(app.settle())
    assert layer_ids(app.open()) == mine
    assert layer_ids(app.follow(link[:-9]).sees("The link is damaged")) == mine

    app.go("inspect").click("Share")
    shared = read_link(app.page.get_by_test_id("stCode").inner_text())
    assert shared.page == "inspect" and [layer.id for layer in shared.network.layers] == mine
    app.fill("Open a link from any Convscope", make_link("lenet5"))
    app.sees("Your unsaved network was kept").settle().click("Undo")
    card(app, "ghost1").wait_for()


def test_on_a_phone_a_link_opens_a_shipped_run_and_every_page_is_in_reach(browser, server):
    with visit(browser, server.url, "dark", 390, 800) as app:
        link = make_link("tiny-shuffle@fashion-mini", page="features", server=server.url)
        app.follow(link, "features", server.code).sees("tiny-shuffle · fashion-mini")
        app.click("Quota").sees("Runs in the queue: 0 of 12").page.keyboard.press("Escape")
        app.go("inspect")
        expect(app.page.get_by_test_id("stSidebarNavLink").first).not_to_be_in_viewport()
        for button in app.page.get_by_test_id("stHeader").get_by_role("button").all():
            expect(button).to_be_in_viewport(ratio=1)


def test_a_session_and_its_work_belong_to_one_cookie(server):
    ann, bob = (Client(server.url).sign_in(server.code) for _ in range(2))
    hers = Tab(ann).open(Link(LESSON.replace(name="annsnet")).address(server.url))
    hers.set("button", "Save", trigger_value=True).close()
    his = Tab(bob, resuming=hers.session).open("/build")
    assert his.session != hers.session and b"annsnet" not in his.heard
    assert "exam" not in his.find("selectbox", "Open").options
    again = Tab(ann, resuming=hers.session).open("/build")
    assert again.session == hers.session and "annsnet" in again.find("selectbox", "Open").options

    (path := server.home / "exam.yaml").write_text(to_yaml(LESSON))
    (error,) = his.open("/inspect").set("selectbox", "Network", string_value=str(path)).errors
    assert "opens none of its own files" in error
    statuses = [his.put(f"{n}.png", bytes(11_000_000))[0].status for n in range(3)]
    assert statuses == [204, 204, 413] and again.put("a.png", bytes(11_000_000))[0].status == 204

    with pytest.raises(InvalidStatus):
        Tab(Client(server.url))
    server.code = Access(server.home).renew()
    assert "new access code" in again.open("/build").errors[0] and b"annsnet" not in again.heard
    for tab in (his, again):
        tab.close()


def test_no_page_fails_for_a_visitor_or_shows_a_folder(server):
    tab = Tab(Client(server.url).sign_in(server.code))
    for page in PAGES:
        assert tab.open("/" if page == "explore" else f"/{page}").all("exception") == [], page
        assert str(server.home).encode() not in tab.heard
    tab.close()


def test_a_failure_shows_no_traceback(server):
    tab = Tab(Client(server.url).sign_in(server.code)).open("/build")
    access = Access(server.home)
    own = access.visitor_id(tab.client.cookies[access.cookie_name].value)
    with closing(sqlite3.connect(server.home / VISITORS / own / DATABASE)) as connection:
        connection.execute("ALTER TABLE shelves RENAME TO gone")
        connection.execute("CREATE VIEW shelves (shelf, key, value) AS VALUES ('notices', 'a', 1)")
    (failure,) = tab.open("/build").all("exception")
    assert "tell the server's owner" in failure.message and not failure.stack_trace
    tab.close()


def test_work_outlasts_a_damaged_database_and_a_lost_cookie(app, browser, server):
    app.follow(make_link(LESSON, server=server.url), code=server.code).click("Save").settle()
    access = Access(server.home)
    cookies = {cookie["name"]: cookie["value"] for cookie in app.page.context.cookies()}
    own = access.visitor_id(cookies[access.cookie_name])
    (server.home / VISITORS / own / DATABASE).write_bytes(b"?" * 999)
    app.open("inspect").sees("has been rebuilt")
    app.open().click("Quota").click("Show my recovery code")
    recovery = app.page.get_by_test_id("stCode").inner_text()
    with visit(browser, server.url) as laptop:
        laptop.follow(server.url, "explore", code=server.code).click("Quota")
        laptop.page.get_by_role("link", name="Enter a recovery code").click()
        laptop.page.get_by_label("Access code").fill(server.code)
        laptop.page.get_by_label("Recovery code").fill(recovery)
        laptop.page.get_by_role("button", name="Enter").click()
        laptop.click("Quota").sees(own[:8])
    assert "lesson" in Workspace(server.home / VISITORS / own).networks.all()
