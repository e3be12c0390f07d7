"""The Build page while the user edits a block's file."""

import pytest
from playwright.sync_api import expect

from tests.blocks.own import FORWARD, GATED, line_of
from tests.browser.building import card
from tests.driving import serve


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocks")
    home = tmp_path_factory.mktemp("home")
    with serve(home, CONVSCOPE_BLOCKS=str(folder)) as process:
        process.file = folder / "gated.py"
        yield process


def test_build_follows_a_blocks_file(app, server):
    app.open()
    server.file.write_text(GATED)
    app.page.get_by_label("Search blocks").fill("gated")
    app.page.locator('[data-block="gated"]').click()
    app.settle().fill("Sharpness", 2).fill("Channels", 8)
    gated = card(app, "gated1")
    expect(gated).to_contain_text("8×")
    costs = gated.inner_text()
    app.click("Save")

    server.file.write_text(GATED.replace("channels, 3", "channels, 5"))
    expect(gated).not_to_have_text(costs, use_inner_text=True)
    server.file.write_text(GATED.replace(FORWARD, "return valves"))
    app.sees(f"line {line_of(GATED, FORWARD)}: NameError")
    server.file.write_text(GATED)
    expect(gated).to_have_text(costs, use_inner_text=True)
    server.file.write_text("def (\n" + GATED)
    app.sees("line 1: invalid syntax").settle()
    app.go("train").sees("There is no block gated")

    server.file.unlink()
    app.open().sees("shown with its blocks as they were")
    expect(gated).to_be_visible()
    app.select("Open", "tiny-plain").select("Open", "tiny-residual-2")
    app.sees("There is no block gated")
    server.file.write_text(GATED)
    expect(app.page.get_by_text("There is no block gated")).to_have_count(0)
    app.settle().click("Canvas", "tab")
    expect(gated).to_have_text(costs, use_inner_text=True)
