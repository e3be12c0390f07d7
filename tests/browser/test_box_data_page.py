"""The Data page with boxes."""

from playwright.sync_api import expect

from tests.data.exports import Photo, as_bytes, images, photo, vocs
from tests.data.pictures import write_zip

MARKUP = "**é** :red[x]"


def test_an_export_is_imported_and_every_tab_shows_it(app, tmp_path):
    photos = [photo(seed, objects=2 * (seed > 0)) for seed in range(12)]
    photos[1].boxes += [(MARKUP, 60, 30, 40, 10), ("red", 5, 5, 5, 9)]
    photos.append(Photo("again", photos[2].image, photos[2].boxes))
    archive = write_zip(tmp_path / "patches.zip", as_bytes(images(photos) | vocs(photos)))
    app.open("data").click("Add your own images").upload(archive).click("Import")
    app.sees("2 boxes or files were left out or mended").sees("img_1.jpg")
    app.select("Showing", "é").sees("1 of ")
    expect(app.page.get_by_role("tabpanel").locator("visible=true").locator("img")).to_have_count(1)
    app.click("Classes and split", "tab").sees(MARKUP).sees("Pascal VOC files")
    app.click("Boxes", "tab").sees("The median box")
    app.click("Sizes", "tab").sees("96 × 72 px")
    app.click("Augmentation", "tab").sees("Mosaic").sees("part of the recipe")
    app.click("Duplicates", "tab").sees("again.jpg")
    app.click("Problems", "tab").sees("the box is inverted")
    app.select("Data set", "voc").sees("Download 2,911 MB")
    app.select("Data set", "patches").click("Train on it").sees("tiny-pdnet")
