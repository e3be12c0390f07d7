"""The ways in for a user's images, and the ways out for a run."""

from playwright.sync_api import expect

from convscope.data.images import read_image
from convscope.workspace import Workspace
from tests.data import published
from tests.data.exports import as_bytes
from tests.data.pictures import class_files, encoded, picture, write_folder, write_zip

MARKUP = "**é** <i>猫 :red[x]"


def test_a_zip_with_faults_is_reported_and_its_names_stay_text(app, tmp_path):
    photos = class_files({MARKUP: 35, "green": 30, "blue": 10})
    first = next(iter(photos.values()))
    files = photos | {
        f"{MARKUP}/again.png": encoded(read_image(first), "PNG"),
        "green/cut.jpg": first[:900],
    }
    app.open("data").sees("ankle boot").click("Add your own images")
    app.upload(write_zip(tmp_path / "discs.zip", files)).click("Import").sees("1 file was skipped")
    expect(app.page.locator("strong").filter(has_text="<i>猫")).to_contain_text("**é**")
    app.click("Duplicates", "tab").sees("again.png")
    app.click("Skipped files", "tab")
    expect(app.page.get_by_test_id("stDataFrame")).to_contain_text("truncated")
    app.click("Classes and split", "tab").sees(MARKUP)
    app.click("Sizes", "tab").sees("Every image came at")
    app.click("Augmentation", "tab").sees("Epoch 3")


def test_a_run_is_reviewed_and_leaves_in_every_format(app, tmp_path):
    app.open("train").click("Export", "tab").select("Run", "tiny-plain · fashion-mini")
    assert b"preprocessing" in app.click("Convert to ONNX").download("ONNX file")
    assert app.download("SVG figure").startswith(b"<svg")
    (tmp_path / "mine.convscope").write_bytes(app.download("Run file"))
    app.upload(tmp_path / "mine.convscope").sees("Imported")
    app.click("Review", "tab").sees("95 % interval")
    app.click("Classes", "radio").click("Calibration", "radio").sees("calibration error")
    app.click("Embedding map", "radio").sees("Crosses are mistakes")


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
    app.open("data").click("Add your own images").upload(archive)
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text("points outside")


def test_an_open_reading_is_asked_about_and_can_be_changed(app, server, tmp_path):
    masks = published.files("masks/p{n}.png", content=published.mask)
    archive = write_zip(
        tmp_path / "sky.zip", as_bytes(published.AMBIGUOUS["two columns"][0]() | masks)
    )
    app.open("data").click("Add your own images").upload(archive).sees("2 columns that could")
    expect(app.page.get_by_role("button", name="Import")).to_be_disabled()
    app.page.get_by_test_id("stRadio").get_by_text("weather").click()
    app.sees("w0 (9) and w1 (9)").sees("18 masks left out")
    app.page.get_by_text("Change how it is read").click()
    app.settle().select("Column of classes", "kind").sees("ant (6), bee (6) and fly (6)")
    app.click("Import").sees("Read with classes from column")
    assert Workspace(server.home).data.load("sky").classes == published.CLASSES
