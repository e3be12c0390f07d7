import io
from zipfile import ZipFile

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

DETECTOR = "tiny-pdnet · shapes-boxes"


def boxes(app):
    return app.page.get_by_role("group", name="Boxes found").get_by_role("button")


def test_a_detector_opens_on_its_own_image_and_a_box_can_be_chosen(app):
    app.open("explain").select("Image", "coffee").select("Network", DETECTOR)
    app.sees("boxes at sppf")
    heat = app.page.get_by_alt_text("The heatmap")
    together = heat.get_attribute("src")
    count = boxes(app).count()
    boxes(app).first.click()
    app.sees("LayerCAM for box 1").sees("Heat inside the box").settle()
    assert heat.get_attribute("src") != together
    app.page.keyboard.press("Tab")
    app.page.keyboard.press("Enter")
    app.sees("LayerCAM for box 2").settle()
    app.page.keyboard.press("Escape")
    app.sees(f"LayerCAM for {count} boxes").select("Heatmap of", "1 · ").sees("LayerCAM for box 1")

    app.click("Side by side", "tab").sees("tiny-yolo · shapes-boxes").sees("of the heat inside")
    names = ZipFile(io.BytesIO(app.download("ZIP"))).namelist()
    assert len(names) == 3 and "tiny-yolo" in names[1]
    app.click("Boxes", "radio")
    expect(app.page.get_by_test_id("stImage")).to_have_count(min(4, count))

    app.go("features").sees(DETECTOR).sees("tiny-yolo · shapes-boxes").sees("have a near twin")
    app.click("During training", "tab").sees("Training (% done)")


def test_boxes_line_up_with_a_turned_photo_and_none_is_a_message(app, tmp_path):
    photo, turned = Image.new("RGB", (1200, 600), (40, 50, 70)), Image.Exif()
    photo.save(tmp_path / "empty.png")
    ImageDraw.Draw(photo).ellipse((60, 180, 420, 540), (240, 200, 60))
    turned[0x0112] = 6
    photo.save(tmp_path / "circle.jpg", exif=turned)
    app.open("explain").select("Network", DETECTOR).upload(tmp_path / "circle.jpg")
    app.sees("LayerCAM for 1 box")
    frame, box = app.page.get_by_alt_text("The heatmap").bounding_box(), boxes(app).bounding_box()
    shares = [(box["x"] - frame["x"]) / frame["width"], (box["y"] - frame["y"]) / frame["height"]]
    assert shares == pytest.approx([60 / 600, 60 / 1200], abs=0.04)
    assert box["width"] / frame["width"] == pytest.approx(360 / 600, abs=0.06)

    app.upload(tmp_path / "empty.png").sees("Nothing is found above a confidence of 0.5")
    expect(app.page.get_by_alt_text("The image")).to_be_visible()
    app.click("All my images", "tab")
    expect(app.page.get_by_test_id("stImage")).to_have_count(2)
