"""Explore, on the server and as a file."""

import pytest
from playwright.sync_api import expect

from components.common import bare_links
from convscope import explore_image, make_link
from convscope.architecture import links
from convscope.data.builtin.photos import sample_photos
from convscope.explore.view import View
from tests.browser.building import layer_ids


@pytest.fixture
def page(app):
    errors = []
    app.page.on("pageerror", lambda error: errors.append(error))
    yield app.open("explore").page
    assert not errors


def bar(page, label):
    return page.locator(".answer").filter(has_text=label).locator(".share")


def test_the_first_page_shows_a_trained_network_at_work(app, page):
    expect(bar(page, "cat")).to_have_text("68 %")
    page.get_by_label("block2, channel").first.hover()
    app.sees("a receptive field of 9×9 pixels")
    page.get_by_title("Look inside block2").click()
    app.sees("Inside block2").sees("31 other channels")
    page.get_by_label("block5, channel").first.click()
    app.sees("By gradient ascent, from noise.")
    expect(page.locator(".patches img")).to_have_count(8)
    page.get_by_role("switch", name="Channel on").click()
    expect(page.locator(".answer").filter(has_text="cat")).to_contain_text("68 →")
    page.get_by_role("button", name="switch back on").click()
    page.get_by_role("slider", name="Training").fill("0")
    expect(bar(page, "cat")).to_have_text("9 %")
    app.click("Build your own network")
    expect(page.get_by_role("heading", name="Build")).to_be_visible()


def test_a_drawing_is_followed_and_never_kept(app, page, server):
    before = sorted(server.home.rglob("*.*g"))
    page.get_by_role("button", name="Draw", exact=True).click()
    page.get_by_role("button", name="Clear").click()
    expect(bar(page, "cat")).not_to_have_text("68 %")
    page.get_by_role("button", name="Draw", exact=True).click()
    expect(bar(page, "cat")).to_have_text("68 %")
    assert sorted(server.home.rglob("*.*g")) == before


def test_the_camera_is_followed_and_stops_when_the_page_is_left(app, page):
    page.get_by_role("button", name="Camera", exact=True).click()
    expect(bar(page, "cat")).not_to_have_text("68 %")
    live = page.locator(".explore").evaluate_handle("e => e.getRootNode().view.flow.picture.live")
    track = page.wait_for_function("live => live.video?.srcObject.getTracks()[0]", arg=live)
    app.go("learn")
    page.wait_for_function("track => track.readyState === 'ended'", arg=track)


def test_the_keyboard_points_opens_and_closes(app, page):
    tile = page.get_by_label("block1, channel").first
    page.get_by_title("Look inside block1").press("Tab")
    tile.press("ArrowRight")
    app.sees("row 8, column 9")
    tile.press("Enter")
    app.sees("Nearest twins")
    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_have_count(0)
    expect(tile).to_be_focused()


def test_a_link_that_names_no_page_opens_build(app):
    assert bare_links.PARAMETER == links.PARAMETER
    query = make_link("lenet5").partition("?")[2]
    assert "c1" in layer_ids(app.follow(f"{app.url}/?{query}"))
    app.follow(f"{app.url}/explore", "explore")
    expect(app.page.get_by_text("Page not found")).to_have_count(0)


def test_the_file_needs_no_server_and_answers_a_finger(browser, tmp_path):
    scene = explore_image("resnet20", sample_photos()["cat"]).scene
    markup = "</script><img src=x onerror=alert(1)>"
    scene["answers"][0]["label"] = markup
    view = View(markup, scene)
    with browser.new_context(offline=True, has_touch=True) as context:
        page = context.new_page()
        page.set_content(view._repr_html_())
        frame = page.frame_locator("iframe")
        expect(frame.get_by_role("heading", name=markup)).to_be_visible()
        frame.locator(".answer").first.tap()
        expect(frame.locator(".band-label")).to_contain_text(markup)
        folded = frame.locator(".layer").count()
        frame.get_by_role("button", name="3 layers").last.tap()
        expect(frame.locator(".layer")).to_have_count(folded + 2)
        tile = frame.get_by_label(", channel").first
        tile.tap()
        expect(frame.get_by_text("3×3 pixels")).to_be_visible()
        expect(frame.locator(".panel")).to_have_count(0)
        tile.tap()
        expect(frame.get_by_text("Nearest twins")).to_be_visible()
        frame.get_by_title("Look inside").last.tap()
        expect(frame.get_by_text("The sliding window")).to_be_visible()
        expect(frame.get_by_role("button", name="Camera")).to_have_count(0)
