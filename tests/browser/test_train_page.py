import re

from playwright.sync_api import expect

from convscope.workspace import Status, Workspace


def test_a_changed_recipe_is_named_and_runs_that_differ_are_set_apart(app, small_data):
    app.open("train").select("Data set", str(small_data)).fill("Epochs", 0.3).toggle("Recipe: fast")
    app.fill("Cutout", 0.25).sees("Recipe: fast, 1 changed").press("Train").sees("% test accuracy")
    app.go("compare").sees("small · 0.3 epochs · fast, cutout 0.25")
    app.click("Published results", "tab").sees("GoogLe2Net, Table 1")
    app.select("Data, budget and recipe", "cifar10").sees("These runs differ in data")
    app.click("Curves", "tab").click("Export")
    assert b"tiny-residual" in app.download("HTML report")


def test_a_run_is_stopped_resumed_extended_renamed_and_deleted(app, server, small_data):
    store = Workspace(server.home).runs
    app.open().select("Open", "tiny-plain").go("train")
    app.select("Data set", "nowhere").fill("Epochs", 15).fill("Seeds", 1)
    app.press("Train").sees("There is no data set or folder")
    app.select("Data set", str(small_data)).press("Train").sees(re.compile(r"\d+ %, .* left"))
    app.click("Stop").sees("stopped").click("Resume").sees("% test accuracy")
    parent = store.all()[0]

    app.click("Runs", "tab").click("Extend").fill("More epochs", 0.5).click("Train on as a new run")
    app.sees("% test accuracy")
    child = store.all()[0]
    assert (child.parent, child.status) == (parent.id, Status.FINISHED)
    app.click("Runs", "tab").click("Rename").fill("New name", "*mine*").click("Save the name")
    assert store.get(child.id).name == "*mine*"
    app.page.keyboard.press("Escape")
    app.click("Delete").click("Delete it and its weights")
    assert store.find(child.id) is None and store.find(parent.id)


def test_the_recipe_form_shows_what_a_run_uses(app, server, small_data):
    store = Workspace(server.home).runs
    app.open().select("Open", "tiny-plain").go("train").select("Data set", str(small_data))
    app.fill("Epochs", "").toggle("Recipe: fast").click("Reset options").sees(
        "trains for 28 epochs"
    )
    shown = {"Zoom": "0.3", "Colour": "0.2", "Batch": "60", "Rate": "0.16"}
    for label, value in shown.items():
        expect(app.page.get_by_role("spinbutton", name=label, exact=True)).to_have_value(value)
    app.fill("Zoom", 0).sees("Recipe: fast, 1 changed")
    before = len(store.all())
    app.page.locator('button[kind="primary"]').filter(has_text="Train").dblclick()
    app.sees(re.compile(r"\d+ %, .* left")).click("Stop").sees("stopped")
    run = store.all()[0]
    assert len(store.all()) == before + 1
    assert (run.recipe.zoom, run.recipe.colour, run.recipe.batch) == (0, 0.2, 60)
    app.click("Runs", "tab").sees("Recipe: fast, 28 epochs, flip, colour 0.2, batch 60")


def test_a_deleted_run_leaves_the_networks_to_train(app, server):
    store = Workspace(server.home).runs
    run = next(run for run in store.finished() if not run.shipped)
    app.open("train").select("Networks", run.id)
    store.delete(run.id)
    app.open("train")
    expect(app.page.get_by_text(run.id)).to_have_count(0)
    expect(app.page.get_by_test_id("stAlertContentError")).to_have_count(0)
