"""No work is lost on Build: in two tabs, over a refresh, or while it is still being typed."""

import pytest
from playwright.sync_api import expect

from convscope.api.linking import make_link
from convscope.architecture import from_yaml
from convscope.workspace import Workspace
from tests.browser.building import card, layer_ids
from tests.driving import App


@pytest.fixture
def saved(server):
    shelf = Workspace(server.home).networks
    for name in shelf.all():
        shelf.delete(name)
    return shelf


@pytest.fixture
def builder(app, saved):
    app.open().select("Open", "tiny-plain")
    for name in saved.all():
        saved.delete(name)
    return app


def add(app, block):
    app.page.locator(f'[data-block="{block}"]').click()
    expect(card(app, f"{block}1")).to_be_attached()
    return app.settle()


def refresh(app):
    app.page.reload()
    card(app, "input").wait_for()
    return app.settle()


def test_each_tab_keeps_its_own_draft_over_a_refresh(builder):
    add(builder, "se")
    second = App(builder.page.context.new_page(), builder.url)
    add(second.follow(make_link("tiny-shuffle", server=builder.url)), "eca")
    add(builder, "cbam")
    add(second, "bam")
    expect(card(refresh(builder), "cbam1")).to_be_attached()
    assert layer_ids(builder)[-3:] == ["se1", "cbam1", "head"]
    add(builder, "ghost")
    expect(card(refresh(second), "bam1")).to_be_attached()
    assert layer_ids(second)[-3:] == ["eca1", "bam1", "head"]

    second.page.close()
    builder.click("File").page.get_by_text("Drafts of other tabs").click()
    builder.click("tiny-shuffle: 9 layers").sees("Your unsaved network was kept")
    expect(card(builder, "bam1")).to_be_attached()


def test_two_tabs_do_not_save_over_each_other(builder, saved):
    builder.fill("Name", "ours").click("Save")
    second = App(builder.page.context.new_page(), builder.url).open()
    add(builder, "se").click("Save")
    add(second, "eca").click("Save").sees("Saved as ours-2")
    add(refresh(builder), "bam").click("Save")
    assert {name: len(from_yaml(text).layers) for name, text in saved.all().items()} == {
        "ours": 9,
        "ours-2": 8,
    }


def test_back_does_not_open_a_link_again(builder):
    builder.follow(make_link("tiny-shuffle", server=builder.url))
    expect(builder.page).to_have_url(f"{builder.url}/build")
    add(builder, "se").go("inspect").page.go_back()
    expect(card(builder, "se1")).to_be_attached()
    builder.page.go_back()
    expect(card(builder.settle(), "se1")).to_be_attached()

    for _ in range(2):  # the same link, pasted on purpose, does open again
        builder.click("Share").fill("Open a link from any Convscope", make_link("tiny-se"))
        expect(card(builder, "eca1")).to_have_count(0)
        expect(builder.page).to_have_url(f"{builder.url}/build")
        add(builder, "eca")
    builder.page.go_back()
    expect(card(builder.settle(), "eca1")).to_be_attached()


def test_save_takes_a_value_that_is_still_being_typed(builder, saved):
    card(builder, "block5").click()
    builder.settle().page.get_by_label("Channels", exact=True).fill("96")
    builder.click("Save").sees("Saved as tiny-plain-2")
    assert "channels: 96" in saved.get("tiny-plain-2")


def test_yaml_is_applied_by_save_and_by_leaving_and_an_error_is_kept(builder, saved):
    box = builder.click("YAML", "tab").page.get_by_label("Architecture")
    box.fill("name: typed\nlayers: [conv, classifier]")
    builder.click("Save").sees("Saved as typed")
    assert len(from_yaml(saved.get("typed")).layers) == 2
    box.fill("name: typed\nlayers: [conv, se, classifier]")
    expect(card(builder.click("Canvas", "tab"), "se1")).to_be_attached()

    wrong = "name: typed\nlayers: [cnv]"
    builder.click("YAML", "tab")
    box.fill(wrong)
    builder.click("Save").sees("The YAML tab has an error")
    assert len(from_yaml(saved.get("typed")).layers) == 2
    refresh(builder.click("Canvas", "tab")).sees("is not applied").click("YAML", "tab")
    expect(box).to_have_value(wrong)
    builder.click("Discard the typing")
    assert "block: se" in box.input_value()


def test_control_z_undoes_typing_and_not_the_network(builder):
    box = add(builder, "se").click("YAML", "tab").page.get_by_label("Architecture")
    text = box.input_value()
    box.press("Control+End")
    box.press("#")
    box.press("Control+z")
    expect(box).to_have_value(text)
    assert "se1" in layer_ids(builder.click("Canvas", "tab"))
    builder.page.get_by_label("Reduction", exact=True).press("1")
    builder.page.keyboard.press("Control+z")
    assert "se1" in layer_ids(builder.settle())
    expect(builder.page.get_by_label("Reduction", exact=True)).to_have_value("16")


def test_a_deleted_network_stays_deleted(builder, saved):
    builder.fill("Name", "gone").click("Save").click("File").click("Delete the saved copy")
    refresh(builder).select("Open", "tiny-se")
    assert saved.all() == {}


def test_an_own_block_stays_in_the_palette_of_other_networks(builder):
    card(builder, "block1").click()
    builder.settle().click("Group").click("Make a block").select("Open", "tiny-residual")
    builder.page.locator('[data-block="my-block"]').click()
    expect(card(builder, "my_block1")).to_contain_text("128×2×2")
