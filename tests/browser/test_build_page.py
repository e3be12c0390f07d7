import pytest
from playwright.sync_api import expect

from convscope.architecture import fit, from_yaml, gallery
from convscope.export.onnx import onnx_bytes
from convscope.model import Blueprint, Model
from tests.browser.building import card, layer_ids, netron_nodes

STARTER = ["stem", "block1", "block2", "block3", "block4", "block5", "head"]


@pytest.fixture
def builder(app):
    return app.open().select("Open", "tiny-residual")


def test_dragging_adds_moves_and_links_and_a_button_mends_the_link(builder):
    page = builder.page
    page.get_by_label("Search blocks").fill("ghost")
    lower_half = {"target_position": {"x": 100, "y": 40}}
    page.locator('[data-block="ghost"]').drag_to(card(builder, "block1"), **lower_half)
    expect(card(builder, "ghost1")).to_contain_text("32×16×16")
    card(builder.settle(), "ghost1").drag_to(card(builder, "stem"), **lower_half)
    expect(card(builder, "ghost1")).to_contain_text("32×32×32")
    assert layer_ids(builder)[:3] == ["stem", "ghost1", "block1"]

    card(builder, "block1").locator(".port").drag_to(card(builder, "block3"))
    builder.sees("a sum needs inputs of one shape")
    expect(card(builder, "add1")).to_contain_text("Does not fit")
    builder.click("Add a 1×1 projection with stride 2")
    expect(card(builder, "add1")).to_contain_text("64×8×8")
    assert card(builder, "conv1").bounding_box()["y"] == card(builder, "block2").bounding_box()["y"]


def test_everything_can_be_done_by_keyboard(builder):
    page = builder.page

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
            builder.settle()

    page.get_by_label("Search blocks").fill("pdconv")
    press("Enter")
    assert layer_ids(builder)[-2] == "pdconv1"
    card(builder, "pdconv1").focus()
    press("Alt+ArrowUp")
    assert layer_ids(builder)[-3] == "pdconv1"
    press("Delete")
    assert layer_ids(builder) == STARTER
    card(builder, "block1").focus()
    press("l", "ArrowDown", "Enter")
    assert layer_ids(builder)[3] == "add1"
    press("Control+z")
    assert layer_ids(builder) == STARTER
    card(builder, "block1").focus()
    press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Conv 3×3, stride 2")
    press("Escape")
    card(builder, "block1").focus()
    press("Shift+ArrowDown")
    builder.click("Make a block")
    expect(card(builder, "block2")).to_contain_text("my-block")
    page.get_by_label("Search blocks").fill("my")
    expect(page.locator('[data-block="my-block"]')).to_be_visible()


def test_tools_replace_and_scale(builder):
    builder.click("Replace").click("Replace 5 layers")
    expect(card(builder, "block5")).to_contain_text("PDConv")
    builder.sees("-15.9 M")
    builder.click("Scale").click("To a budget", "radio").fill("Budget (million MACs)", 1).click(
        "Apply"
    )
    expect(card(builder, "block5")).not_to_contain_text("128×4×4")


def test_refused_yaml_stays_to_be_mended_and_a_bad_file_loses_nothing(builder, tmp_path):
    builder.click("YAML", "tab")
    box = builder.page.get_by_label("Architecture")
    typed = "name: '![x](http://example.invalid/a.png) **b**'\nlayers:\n  - cnv\n"
    box.fill(typed)
    builder.click("Apply").sees("Line 3: Layer 1: There is no block cnv. Did you mean conv?")
    expect(box).to_have_value(typed)
    box.fill(typed.replace("cnv", "conv"))
    builder.click("Apply").sees("**b**").sees("add a classifier").click("Canvas", "tab")

    (tmp_path / "photo.yaml").write_bytes(b"\xff\xd8\xff\xe0\x00")
    builder.click("File").upload(tmp_path / "photo.yaml").sees("not YAML text")
    assert layer_ids(builder.open()) == ["conv1"]
    builder.select("Open", "tiny-se").sees("Your unsaved network was kept")


def test_blocks_are_compared_and_the_gallery_opens(builder):
    builder.click("Blocks", "tab").select("Blocks", "CARAFE")
    expect(builder.page.get_by_test_id("stDataFrame")).to_contain_text("36992")
    builder.click("Gallery", "tab").click("Open lenet5").sees("61.7 k")
    builder.click("File")
    assert from_yaml(builder.download("Download YAML")) == gallery.load("lenet5")
    assert builder.download("Download SVG figure").count(b"<svg") == 1


def test_netron_follows_edits_and_opens_an_uploaded_file(builder, tmp_path):
    builder.page.get_by_text("Netron beside it").click()
    expect(netron_nodes(builder, "Conv")).to_have_count(14)
    card(builder, "block2").click()
    builder.settle().click("Delete")
    expect(netron_nodes(builder, "Conv")).to_have_count(12)

    path = tmp_path / "notes.txt"
    path.write_bytes(b"no model")
    builder.go("inspect").click("Netron graph", "tab").upload(path).sees("is not an ONNX model")
    path = tmp_path / "lenet.onnx"
    path.write_bytes(onnx_bytes(Model.untrained(Blueprint.of(gallery.load("lenet5")))))
    builder.upload(path)
    expect(netron_nodes(builder, "Conv")).to_have_count(2)
    metrics = builder.sees("Showing lenet.onnx").page.get_by_test_id("stMetric")
    expect(metrics).to_contain_text(["61.7 k", "Operators"])
    expect(metrics).to_have_count(2)
    builder.select("Network", "tiny-se").sees("MACs an image")


def test_a_typed_input_stays_with_its_network(app):
    app.open("inspect").select("Network", "tiny-plain").fill("Input", "3x64x64")
    app.select("Network", "tiny-se")
    expect(app.page.get_by_label("Input", exact=True)).to_have_value("3×32×32")


def test_the_palette_puts_the_best_match_first(builder):
    searches = {
        "Convolution": "conv",
        "residual": "residual",
        "se": "se",
        "squeeze": "se",
        "incep": "inception",
        "shufflenet v2": "shuffle",
    }
    search = builder.page.get_by_label("Search blocks")
    for words, block in searches.items():
        search.fill(words)
        assert builder.page.locator("[data-block]").first.get_attribute("data-block") == block
    search.fill("Convolution")
    search.press("Enter")
    expect(card(builder, "conv1")).to_be_visible()


def test_replace_says_which_layers_a_block_cannot_take_over(builder):
    builder.click("Replace").select("By", "C2f").sees("it has no stride option")
    builder.click("Replace 2 of 5 layers")
    expect(card(builder, "block4")).to_contain_text("C2f")
    expect(card(builder, "block5")).to_contain_text("128×4×4")


def test_googlenets_cards_and_form_show_what_is_used(app):
    app.open().select("Open", "googlenet")
    fitted = fit(gallery.load("googlenet"))
    shares = app.page.locator(".share").evaluate_all(
        "bars => bars.map(bar => parseFloat(bar.style.width))"
    )
    assert sum(shares) == pytest.approx(100, abs=0.3)
    expect(app.page.get_by_text("training only")).to_have_count(
        len(fitted.steps) - len(fitted.inferring)
    )
    card(app, "inception3a").click()
    expect(app.page.get_by_label("Channels", exact=True)).to_have_value("256")
    app.fill("Channels", 128)
    expect(card(app, "inception3a")).to_contain_text("128×28×28")
    paper = app.click("Inside").page.get_by_role("link", name="Going Deeper")
    expect(paper).to_have_attribute("href", "https://arxiv.org/abs/1409.4842")
