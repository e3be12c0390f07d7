import io
import socket
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from PIL import Image
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

import convscope
from convscope.data.builtin.photos import sample_photos
from convscope.workspace import Workspace
from convscope.workspace.photos import remove_photos
from tests.driving import serve, visit


@pytest.fixture(autouse=True)
def without_photos(server):
    workspace = Workspace(server.home)
    remove_photos(workspace, workspace.photos.all())


def bars(app):
    return app.page.locator(".st-key-predictions")


def test_offline_it_opens_on_a_starter_and_says_so(app):
    app.open("explain").sees("could not be downloaded").sees("Knows 10 classes: airplane")
    app.sees("Top predictions").sees("which has 4×4 cells").sees("random (").sees("the weights")
    app.select("Method", "EigenCAM").sees("class-blind")
    app.select("Network", "timm:resnet50").sees("Check the connection")
    app.select("Network", "tiny-se · cifar10").sees("Top predictions")


def test_a_hub_that_never_answers_does_not_hold_the_page_up(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HUB_OFFLINE": "0",
            "HF_HOME": str(tmp_path / "hub"), "HF_HUB_ETAG_TIMEOUT": "600",
        }  # fmt: skip
        with serve(tmp_path / "home", **hub) as server, visit(browser, server.url) as app:
            app.open("explain").sees("Until timm:resnet18 is downloaded").sees("Top predictions")
            app.select("Layer", "block3").sees("which has 8×8 cells")


def test_a_photo_is_explained_as_uploaded(app, tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.open(sample_photos()["coffee"]).resize((900, 300)).save(tmp_path / "a.jpg", exif=turned)
    (tmp_path / "*notes*.png").write_text("not an image")
    app.open("explain").upload(tmp_path / "a.jpg", tmp_path / "*notes*.png")
    app.sees("*notes*.png is not an image")
    app.select("Class", "truck").select("Layer", "block2").select("Method", "LayerCAM")
    app.sees("LayerCAM for truck at block2, which has 16×16 cells")
    heat = app.page.get_by_alt_text("The heatmap")
    frame = heat.bounding_box()
    assert frame == app.page.get_by_alt_text("The image").bounding_box()
    assert frame["height"] / frame["width"] == pytest.approx(3, abs=0.05)

    drawn = heat.get_attribute("src")
    app.page.get_by_label("Opacity").fill("0")
    expect(heat).to_have_css("opacity", "0")
    saved = Image.open(io.BytesIO(app.settle().download("Download PNG")))
    assert heat.get_attribute("src") == drawn
    assert saved.tobytes() == Image.open(tmp_path / "a.jpg").rotate(-90, expand=True).tobytes()

    mouse = app.page.mouse
    mouse.move(frame["x"] + 5, frame["y"] + 5)
    mouse.down()
    mouse.move(frame["x"] + frame["width"], frame["y"] + 0.7 * frame["height"])
    mouse.up()
    expect(bars(app.sees("Box hidden").settle())).to_contain_text("Box hidden")
    app.click("Uncover")
    expect(bars(app)).not_to_contain_text("Box hidden")


def test_grids_and_several_images_which_outlast_a_refresh_until_they_are_removed(app, server):
    photos = list(sample_photos().values())[:2]
    tiles = app.page.get_by_test_id("stImage")
    app.open("explain").upload(*photos).click("Side by side", "tab")
    for varied, count in (("Methods", 7), ("Layers", 4), ("Classes", 4), ("Networks", 4)):
        app.click(varied, "radio")
        expect(tiles).to_have_count(count)
    app.click("All my images", "tab")
    app.page.get_by_text("Check faithfulness").click()
    app.sees("ROAD").settle()
    names = ZipFile(io.BytesIO(app.download("ZIP"))).namelist()
    assert names == ["01-astronaut.png", "02-cat.png", "predictions.csv"]

    chosen = app.open("explain").page.get_by_role("combobox", name="Image")
    expect(chosen).to_have_value(photos[1].name)
    app.click("Remove").click("Remove this image").click("All my images", "tab")
    expect(tiles).to_have_count(1)
    app.upload(photos[1]).click("Remove").page.get_by_text("All my images (2)").click()
    app.sees("Remove them all for good?")
    assert len(list((server.home / "photos").iterdir())) == 2
    app.click("Remove them all").sees("These are the samples")
    assert not any((server.home / "photos").iterdir())


def test_the_pointing_game_can_be_cancelled_and_started_again(app, server):
    (run,) = convscope.train("tiny-plain", "shapes", epochs=0.5, workspace=Workspace(server.home))
    app.open("explain").click("Pointing game", "tab").sees("Train a network on")
    app.select("Network", run.label).sees("Grad-CAM hits, of 200 test images")
    app.click("Heatmap", "tab").select("Method", "Score-CAM")
    app.page.get_by_role("tab", name="Pointing game").click()
    app.sees("Pointing: ").click("Cancel").sees("Pointing: cancelled.")
    app.page.get_by_role("button", name="Start again").click()
    app.click("Cancel").sees("Pointing: cancelled.")


def test_an_image_sent_from_another_page_opens_with_its_run(workspace, monkeypatch):
    def sender():
        import streamlit as st
        from PIL import Image

        from components.common.choices import RUN, remember
        from components.explain.request import pick_subject

        remember(RUN, "tiny-se@fashion-mini")
        remember("explain-model", ["timm:resnet50", "tiny-se@fashion-mini"])
        st.session_state["explain-image"] = ("mistake 3", Image.new("L", (28, 28)))
        subject = pick_subject()
        st.text(f"{subject.chosen.name} {subject.picture.name}")

    monkeypatch.setattr(
        "components.common.server.session", lambda: SimpleNamespace(workspace=workspace)
    )
    page = AppTest.from_function(sender, default_timeout=60).run()
    assert page.text[0].value == "tiny-se@fashion-mini mistake 3"
