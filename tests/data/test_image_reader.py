import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from convscope.data import images
from convscope.data.images import read_image
from convscope.errors import InputError
from tests.data.pictures import encoded, picture


def gap(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float))


def as_opencv_reads(path):
    """Another decoder's pixels, scaled to bytes and laid on white."""
    raw = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    values = raw / np.iinfo(raw.dtype).max
    colour = values[..., 2::-1] if raw.shape[2] > 2 else values[..., :1].repeat(3, 2)
    alpha = values[..., 3:] if raw.shape[2] == 4 else 1
    return 255 * (colour * alpha + 1 - alpha)


@pytest.mark.parametrize("format", images.FORMATS)
def test_every_format_gives_the_picture(format):
    assert gap(read_image(encoded(picture(0), format)), picture(0)).mean() < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photo_taken_on_its_side_is_upright(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encoded(picture(0).rotate(90, expand=True), format, exif=exif)
    assert gap(read_image(content), picture(0)).mean() < 4


@pytest.mark.parametrize(
    ("image", "format", "expected"),
    [
        (Image.fromarray(np.full((4, 4), 0x8080, np.uint16)), "PNG", (128, 128, 128)),
        (Image.fromarray(np.full((4, 4), 0.2, np.float32)), "TIFF", (51, 51, 51)),
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (4, 4), (0, 51)), "PNG", (204, 204, 204)),
        (Image.new("CMYK", (4, 4), (255, 0, 0, 0)), "TIFF", (0, 255, 255)),
    ],
)
def test_depth_and_transparency_come_out_as_shown(image, format, expected):
    assert read_image(encoded(image, format)).getpixel((1, 1)) == expected


def test_bad_files_are_named(tmp_path, monkeypatch):
    content = encoded(picture(0))
    with pytest.raises(InputError, match=r"`cut` cannot be read: image file is truncated"):
        read_image(content[: len(content) * 3 // 4], "`cut`")
    with pytest.raises(InputError, match="not an image"):
        read_image(b"words")
    with pytest.raises(InputError, match=r"`gone\.png` does not exist"):
        read_image(tmp_path / "gone.png")
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="past the limit"):
        read_image(content)


def test_all_eight_orientations(shared):
    photos = [read_image(path) for path in sorted((shared / "data/formats/exif").glob("*.jpg"))]
    assert [photo.size for photo in photos] == [(1800, 1200)] * 8
    first, *others = (photo.reduce(20) for photo in photos)
    assert max(gap(first, other).mean() for other in others) < 3
    assert gap(first, ImageOps.mirror(first)).mean() > 20


def test_pngsuite_agrees_with_another_decoder(shared):
    paths = sorted((shared / "data/formats/pngsuite").glob("*.png"))
    assert len(paths) == 161
    wrong = []
    for path in paths:
        expected = as_opencv_reads(path)
        # OpenCV ignores a grey file's transparent level, which in this suite is the background.
        if path.stem in ("tbbn0g04", "tbwn0g16"):
            expected[expected == expected[0, 0, 0]] = 255
        if path.stem == "exif2c08":
            expected = cv2.imread(str(path))[..., ::-1]
        if gap(read_image(path), expected).max() > 2:
            wrong.append(path.name)
    assert wrong == []


@pytest.mark.parametrize(
    "name",
    [
        "16bit.MM.cropped.tif", "16bit.cropped.tif", "tiff_16bit_RGB.tiff", "app13-multiple.jpg",
        "pil_sample_cmyk.jpg", "hopper.bmp", "hopper.gif", "hopper.webp", "iss634.gif",
        "transparent.webp",
    ],
)  # fmt: skip
def test_other_formats_agree_with_another_decoder(shared, name):
    path = shared / "data/formats/misc" / name
    assert gap(read_image(path), as_opencv_reads(path)).mean() < 1.5


def test_avif_shows_the_same_portrait_as_bmp(shared):
    folder = shared / "data/formats/misc"
    assert gap(read_image(folder / "hopper.avif"), read_image(folder / "hopper.bmp")).mean() < 6


def test_heif_is_rotated_once_and_scaled_from_ten_bits(shared):
    folder = shared / "data/formats/heif"
    assert read_image(folder / "arrow.heic").size == (3024, 4032)
    primary = np.asarray(read_image(folder / "zPug_3.heic"))
    assert gap(primary[..., 0], primary[..., 2]).max() <= 1 and primary.std() > 20
    deep = pillow_heif.open_heif(folder / "RGB_10__128x128.heif", convert_hdr_to_8bit=False)
    assert gap(read_image(folder / "RGB_10__128x128.heif"), np.asarray(deep) / 257).mean() < 2
