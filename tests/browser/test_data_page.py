"""A student's way from a ZIP of photos to a model that works without the app."""

import re
import runpy
import time
from io import BytesIO
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from convscope.data.images import read_image
from convscope.workspace import Workspace
from convscope.workspace.lookup import find_model
from tests.data.pictures import class_files, encoded, picture, write_folder, write_zip
from tests.driving import PATIENCE_MS, visit

MARKUP = "**é** <i>猫 :red[x]"
PHOTOS = class_files({MARKUP: 70, "green": 60, "blue": 20}, (320, 240))


def train(app, workspace):
    before = {run.id for run in workspace.runs.all()}
    app.page.get_by_test_id("stBaseButton-primary").filter(has_text="Train").click()
    deadline = time.monotonic() + 2 * PATIENCE_MS / 1000
    while (run := workspace.runs.all()[0]).id in before or run.status.active:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert run.status == "finished", run.note
    return run


def test_from_a_zip_of_photos_to_an_exported_model(browser, server, tmp_path):
    workspace, first = Workspace(server.home), next(iter(PHOTOS))
    files = PHOTOS | {
        f"{MARKUP}/again.png": encoded(read_image(PHOTOS[first]).reduce(2), "PNG"),
        "green/cut.jpg": PHOTOS[first][:1500],
    }
    with visit(browser, server.url) as app:
        app.open("data").sees("ankle boot").click("Add your own images")
        app.upload(write_zip(tmp_path / "discs.zip", files)).click("Import")
        app.sees("Found 1 duplicate").sees("classes are unbalanced").sees("1 file was skipped")
        expect(app.page.locator("strong").filter(has_text="<i>猫")).to_contain_text("**é**")
        app.click("Duplicates", "tab").sees("again.png")
        app.click("Skipped files", "tab")
        expect(app.page.get_by_test_id("stDataFrame")).to_contain_text("truncated")
        app.click("Classes and split", "tab").sees(MARKUP)
        app.click("Sizes", "tab").sees("Width (px)")
        app.click("Augmentation", "tab").sees("Epoch 3")
        app.click("Train on it").sees("Networks").settle().fill("Epochs", 1)
        scratch = train(app, workspace)
        assert (scratch.data, scratch.input) == ("discs", (3, 64, 64))

    with visit(browser, server.url) as app:  # the next day
        app.open("train")
        app.page.get_by_role("button", name="Clear all").first.click()
        app.settle().select("Networks", f"weights of {scratch.label}")
        run = train(app, workspace)
        assert run.parent == scratch.id

        app.click("Export", "tab")
        ZipFile(BytesIO(app.download("Python and weights"))).extractall(tmp_path / "out")
        exported = runpy.run_path(str(next((tmp_path / "out").glob("*.py"))))
        found = exported["predict"](exported["load"](), BytesIO(PHOTOS[first]))
        model = find_model(workspace, run)
        expected = model.probabilities(read_image(PHOTOS[first])).tolist()
        assert [found[label] for label in model.labels] == pytest.approx(expected, abs=1e-4)
        assert b"preprocessing" in app.click("Convert to ONNX").download("ONNX file")
        assert app.download("SVG figure").startswith(b"<svg")
        (tmp_path / "mine.convscope").write_bytes(app.download("Run file"))
        app.upload(tmp_path / "mine.convscope").sees("Imported")

        app.click("Review", "tab").sees("95 % interval")
        app.click("Classes", "radio").click("Calibration", "radio").sees("calibration error")
        app.click("Embedding map", "radio").sees("Crosses are mistakes").click("Mistakes", "radio")
        app.page.locator(".scatterlayer .point").first.click(force=True)
        app.sees(", recognised").settle().click("Heatmap")
        expect(app.page.get_by_role("heading", name="Explain", exact=True)).to_be_visible()
        image = app.settle().page.get_by_role("combobox", name="Image", exact=True)
        expect(image).to_have_value(re.compile(r"\.jpg$"))


def test_a_folder_and_classes_filled_by_hand(app, server, tmp_path):
    store = Workspace(server.home).data
    folder = write_folder(tmp_path / "pets", class_files({"cat": 5, "dog": 5}))
    app.open("data").click("Add your own images").click("Folder", "radio")
    app.page.locator('input[type="file"]').set_input_files(folder)
    app.sees("1-4.jpg").settle().click("Import").sees("fewer than 10")
    assert store.load("pets").outline.classes == ("cat", "dog")

    app.click("Add your own images").click("Class by class", "radio")
    for name in ("cat", "dog"):
        app.fill("New class", name).upload(*(folder / name).iterdir()).sees(f"{name}: 5 images")
    app.open("data").click("Add your own images").click("Class by class", "radio")
    app.sees("cat: 5 images").fill("Name", "by hand").click("Import")
    expect(app.page.get_by_label("Name", exact=True)).to_have_count(0)
    assert store.load("by hand").fingerprint == store.load("pets").fingerprint
    app.click("Delete").click("Delete the data set").sees("ankle boot")
    assert "by hand" not in store.kept()


def test_a_refused_archive_gets_one_message(app, tmp_path):
    archive = write_zip(tmp_path / "bad.zip", {"../a.jpg": encoded(picture(0))})
    app.open("data").click("Add your own images").upload(archive).click("Import")
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("points outside")
