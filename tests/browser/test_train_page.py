import re

from playwright.sync_api import expect

from convscope.workspace import Status, Workspace


def press_train(app):
    app.page.locator('button[kind="primary"]').filter(has_text="Train").click()
    return app.settle()


def test_a_study_of_variants_gets_a_verdict_latencies_and_files(app, small_data):
    app.open().select("Open", "tiny-plain").go("train")
    app.select("Data set", str(small_data)).fill("Epochs", 1).fill("Seeds", 2)
    app.page.get_by_text("Recipe: fast").click()
    app.settle().fill("Cutout", 0.25).sees("Recipe: fast, 1 changed")
    app.page.get_by_text("Variants", exact=True).click()
    app.settle().click("Swap a block", "radio").sees("tiny-plain pdconv: 82.4 k parameters")
    expect(press_train(app).page.get_by_text("% test accuracy")).to_have_count(4)

    app.go("compare").sees("small · 1 epoch · fast, cutout 0.25")
    app.click("ONNX latency", "radio").click("Measure the latency of 2 networks")
    expect(app.page.locator(".textpoint")).to_have_count(2)
    app.click("Two networks", "tab").sees("with a 95 % interval from").sees("ms in PyTorch")
    app.click("Published results", "tab").sees("GoogLe2Net, Table 1")
    app.select("Data, budget and recipe", "cifar10").sees("These runs differ in data")
    app.click("Curves", "tab").click("Export")
    assert b"tiny-plain pdconv" in app.download("LaTeX table")
    assert b"Is the difference real?" in app.download("HTML report")


def test_a_run_is_stopped_resumed_extended_renamed_and_deleted(app, server, small_data):
    store = Workspace(server.home).runs
    app.open().select("Open", "tiny-plain").go("train")
    app.select("Data set", "nowhere").fill("Epochs", 40).fill("Seeds", 1)
    press_train(app).sees("There is no data set or folder")
    press_train(app.select("Data set", str(small_data))).sees(re.compile(r"\d+ %, .* left"))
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
