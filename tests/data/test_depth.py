import runpy
from io import BytesIO
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFile

from convscope.architecture import gallery
from convscope.data.images import TooLargeError, read_image
from convscope.data.reading import Choices
from convscope.export.bundle import python_bundle
from convscope.model import Blueprint, Model
from tests.data.pictures import encoded, picture


def sensor(low, high, suffix=".png", channels=1, kind=np.uint16):
    """Files by name, and their values. The `dark` class reaches only half as high."""
    random = np.random.default_rng(0)
    values = {}
    for label, top in (("dark", (low + high) / 2), ("light", high)):
        for number in range(6):
            own = random.uniform(low, top, (16, 16, channels)).astype(kind)
            own[0, :2], own[1, :2] = low, top
            values[f"{label}/{number}{suffix}"] = own
    files = {n: cv2.imencode(suffix, own[..., ::-1])[1].tobytes() for n, own in values.items()}
    return files, values


def kept(workspace, files, **choices):
    return workspace.data.load(workspace.data.keep(files, choices=Choices(**choices)))


@pytest.mark.parametrize(
    "form",
    [
        (0, 1023),
        (0, 90, ".tif"),
        (7000, 9000, ".pgm"),
        (0, 4095, ".png", 3),
        (0, 4095, ".tif", 3),
        (-1000, 2000, ".tif", 1, np.float32),
    ],
)
def test_deep_images_share_one_range(workspace, form):
    files, values = sensor(*form)
    data = kept(workspace, files)
    low, high = form[:2]
    assert data.outline.value_range == (low, high)
    train = data.splits["train"]
    for name, pixels in zip(train.names, train.images, strict=True):
        assert abs(pixels - (values[name].astype(float) - low) * 255 / (high - low)).max() <= 0.51


def test_images_that_fill_their_format_keep_its_scale(workspace):
    assert kept(workspace, sensor(100, 60000)[0]).outline.value_range is None


def test_a_hot_pixel_does_not_set_the_range_but_the_user_can(workspace):
    files, values = sensor(0, 1023)
    values["dark/0.png"][5, 5] = 65535
    files["dark/0.png"] = cv2.imencode(".png", values["dark/0.png"])[1].tobytes()
    assert kept(workspace, files).outline.value_range == (0, 1023)
    wider = kept(workspace, sensor(0, 1023)[0], value_range="0,2046")
    assert wider.splits["test"].images.max() == 128


def test_deep_arrays_share_one_range(workspace):
    values = np.stack(list(sensor(0, 1023)[1].values()))
    file = BytesIO()
    np.savez(file, images=values, labels=np.eye(2).repeat(6, 0))
    data = kept(workspace, {"scans.npz": file.getvalue(), "README.md": b""})
    assert data.outline.value_range == (0, 1023) and data.classes == ("0", "1")
    assert data.splits["train"].images.max() == 255


@pytest.mark.parametrize("channels", [1, 3])
def test_an_exported_model_scales_a_file_as_its_training_images(workspace, tmp_path, channels):
    files, _ = sensor(0, 1023, channels=channels)
    data = kept(workspace, files)
    model = Model.untrained(Blueprint.for_data(gallery.load("tiny-plain"), data.outline))
    with ZipFile(BytesIO(python_bundle(model))) as bundle:
        bundle.extractall(tmp_path / "export")
    (script,) = (tmp_path / "export").rglob("*.py")
    train = data.splits["train"]
    (tmp_path / "scan.png").write_bytes(files[train.names[0]])
    exported = runpy.run_path(script)["preprocess"](tmp_path / "scan.png")
    assert exported.allclose(model.preprocessing.batch(train.images[:1]), atol=1e-5)


def test_an_image_past_a_limit_is_refused_from_its_header(monkeypatch):
    photo = picture(0, size=(800, 600))
    assert read_image(encoded(photo), min_side=70, max_pixels=10_000).size == (100, 75)
    contents = [encoded(Image.new("1", (800, 600)), "PNG"), encoded(photo, progressive=True)]
    monkeypatch.setattr(ImageFile.ImageFile, "load", pytest.fail)
    for content in contents:
        with pytest.raises(TooLargeError, match=r"limit of 0\.01 megapixels"):
            read_image(content, min_side=70, max_pixels=10_000)
