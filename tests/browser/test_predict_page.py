import csv
import json

from playwright.sync_api import expect

from convscope.data.images import encoded
from convscope.data.preprocessing import to_image
from convscope.workspace import Workspace
from tests.data.pictures import write_zip


def test_uploads_are_predicted_sorted_and_downloaded(app, server, tmp_path):
    app.open("predict").sees("test image")
    data = Workspace(server.home).data.load("fashion-mini")
    test = data.splits["test"].sample(12)
    files = {f"*{n}*.png": encoded(to_image(image)) for n, image in enumerate(test.images)}
    archive = write_zip(tmp_path / "new.zip", files | {"cut.png": files["*0*.png"][:60]})
    app.click("Files or ZIP", "radio").upload(archive).sees("1 file could not be read")
    rows = list(csv.DictReader(app.download("CSV").decode().splitlines()))
    assert len(rows) == 13 and [row["file"] for row in rows if row["error"]] == ["cut.png"]
    unsure = min((row for row in rows if row["label"]), key=lambda row: float(row["probability"]))
    app.select("Sort by", "Least sure first")
    first = app.page.locator(".st-key-cards-0").get_by_test_id("stColumn").first
    expect(first).to_contain_text(unsure["file"])

    app.click("Heatmap").sees("Grad-CAM for").sees(unsure["label"])
    app.go("predict").sees("your latest uploads").sees("*3*.png")


def test_evaluation_and_robustness(app, server):
    run = Workspace(server.home).runs.get("tiny-shuffle@fashion-mini")
    app.open("predict").select("Network", "tiny-shuffle · fashion-mini").click("Evaluate", "tab")
    app.sees("95 % interval").sees("Most confident mistakes")
    assert json.loads(app.download("JSON"))["accuracy"] == run.test_accuracy
    app.click("Curves", "radio").sees("False positive rate")
    app.select("Data set", "shapes").sees("knows none of the classes")
    app.select("Data set", "fashion-mini").click("Robustness", "tab").select("Images", "20")
    app.select("Compare with", "tiny-pdconv · fashion-mini").sees("the same 20 images")
    assert b"tiny-pdconv" in app.download("SVG")


def test_a_label_is_corrected_into_a_new_version(app, server):
    app.open("train").click("Review", "tab").select("Run", "tiny-shuffle · fashion-mini")
    app.sees("may be labelled wrongly")
    for card, choice in enumerate(("→", "Leave out")):
        app.page.locator(".st-key-cards-0 input").nth(card).click()
        app.page.get_by_role("option").filter(has_text=choice).first.click()
        app.settle()
    app.open("train").click("Review", "tab").sees("1 relabelled, 1 left out")
    app.click("Save as a new version").sees("fashion-mini-revised")
    store = Workspace(server.home).data
    old, new = (store.load(name).class_counts for name in ("fashion-mini", "fashion-mini-revised"))
    assert new.sum() == old.sum() - 1 and (new > old).sum() == 1
    app.sees("95 % interval")
