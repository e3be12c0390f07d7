"""A newcomer's first visit, offline: build, inspect, train, compare, features, explain."""

import re

from playwright.sync_api import expect

from convscope.architecture import from_yaml
from convscope.data.builtin.photos import sample_photos
from convscope.workspace import Workspace
from tests.browser.building import card, layer_ids, netron_nodes, point_names


def build(app, folder):
    app.open().select("Open", "An empty network").sees("Click a block in the palette")
    for block in ("conv", "pool", "inception", "residual", "se", "shuffle", "pdconv", "classifier"):
        app.page.locator(f'[data-block="{block}"]').click()
        expect(card(app.settle(), f"{block}1")).to_be_attached()
    card(app, "pdconv1").click()
    app.settle().fill("Channels", 31).sees("channels must be even").click("Undo")
    app.fill("Channels", 48).fill("Stride", 2).fill("Repeat", 2)
    expect(card(app, "pdconv1")).to_contain_text("PDConv ×2pdconv148×8×8")
    app.click("Up")
    assert layer_ids(app)[-3:] == ["pdconv1", "shuffle1", "classifier1"]
    app.click("Delete").click("Undo").click("Undo").click("Undo").click("Redo")
    assert layer_ids(app)[-3:] == ["shuffle1", "pdconv1", "classifier1"]
    card(app, "residual1").click()
    app.settle().page.locator('[data-block="concat"]').click()
    expect(card(app, "concat1")).to_contain_text("64×16×16")

    card(app, "input").click()
    app.settle().fill("Name", "mine").click("Save").sees("Saved as mine").click("File")
    (folder / "mine.yaml").write_bytes(app.download("Download YAML"))
    app.page.keyboard.press("Escape")
    app.select("Open", "tiny-se").click("File").upload(folder / "mine.yaml")
    expect(card(app, "concat1")).to_be_attached()
    return from_yaml((folder / "mine.yaml").read_bytes())


def test_the_main_job(app, server, tmp_path):
    network, page = build(app, tmp_path), app.page
    assert len(network.layers) == 9

    table = app.go("inspect").click("3", "radio").page.get_by_test_id("stDataFrame")
    expect(table).to_contain_text("conv1.conv")
    expect(table).to_contain_text(str(32 * 27 * 32 * 32))
    expect(app.click("Costs", "tab").page.locator(".bars .point")).to_have_count(9)
    expect(netron_nodes(app.click("Netron graph", "tab"), "ChannelShuffle")).to_be_attached()
    assert page.frame_locator("iframe").locator("#canvas").bounding_box()["height"] > 2000

    app.go("train").select("Networks", "tiny-pdconv").fill("Epochs", 1).press("Train")
    app.sees(re.compile(r"\d+ %, .* left")).open("train")
    expect(page.get_by_text("% test accuracy")).to_have_count(2)
    expect(page.locator(".scatterlayer .js-line")).to_have_count(8)
    runs = Workspace(server.home).runs.all()[:2]
    assert {run.name for run in runs} == {"mine", "tiny-pdconv"}
    assert all(run.test_accuracy > 0.5 for run in runs)

    app.go("compare").sees("FLOPs an image (2 × MACs)").sees("Pareto front")
    expect(point_names(app)).to_have_count(2)
    app.click("MACs", "radio", exact=True).sees("MACs an image")

    app.go("features").select("Network", "tiny-plain · fashion-mini")
    app.sees("tiny-pdconv · fashion-mini").select("Layer", "block3").sees("have a near twin")

    app.go("explain").select("Network", runs[0].label).sees("Knows 10 classes")
    app.upload(sample_photos()["coffee"]).sees("Top predictions").sees("Grad-CAM for")
    assert app.download("Download PNG").startswith(b"\x89PNG")
