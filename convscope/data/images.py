"""The one image reader, which gives what a photo viewer shows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from convscope.errors import InputError, first_line

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")
SUFFIXES = (
    *("jpg", "jpeg", "jfif", "png", "webp", "avif", "heic", "heif", "tif", "tiff", "bmp", "gif"),
    *("ppm", "pgm", "pbm", "pnm"),
)
MAX_PIXELS = 210_000_000  # just above the largest phone cameras
SMALLEST_SHOWN_SIDE = 256

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Up to twice the limit Pillow only warns, and `opened_image` refuses those itself.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


class TooLargeError(InputError):
    """An image is past the limit on pixels."""


@dataclass(frozen=True)
class Frame:
    """How a file's pixels lie, before a viewer turns them."""

    stored: tuple[int, int]  # width and height
    orientation: int = 1  # as EXIF numbers them

    @classmethod
    def of(cls, image: Image.Image, stored: tuple[int, int] | None = None) -> "Frame":
        """Of a file that was just opened. A PNG gets decoded, as its EXIF may come last."""
        stated = image.getexif().get(ExifTags.Base.Orientation, 1)
        frame = cls(stored or image.size, stated if stated in range(2, 9) else 1)
        # Pillow reports a TIFF's size as if it were turned already.
        return cls(frame.upright, frame.orientation) if image.format == "TIFF" else frame

    @property
    def upright(self) -> tuple[int, int]:
        width, height = self.stored
        return (height, width) if self.orientation > 4 else (width, height)


def read_image(
    source: str | Path | bytes,
    name: str = "",
    min_side: int = 0,
    *,
    max_pixels: int = MAX_PIXELS,
    value_range: tuple[float, float] | None = None,
) -> Image.Image:
    """Reads an upright RGB image. With `min_side`, a JPEG may be decoded smaller, which is faster.

    An image that would be decoded to more than `max_pixels` is refused from its header.
    `value_range` is black and white for a 16-bit or float file.
    """
    return read_framed(source, name, min_side, max_pixels=max_pixels, value_range=value_range)[0]


def read_framed(
    source: str | Path | bytes,
    name: str,
    min_side: int,
    *,
    max_pixels: int = MAX_PIXELS,
    value_range: tuple[float, float] | None = None,
) -> tuple[Image.Image, Frame]:
    name = name or ("The file" if isinstance(source, bytes) else f"`{Path(source).name}`")
    with opened_image(BytesIO(source) if isinstance(source, bytes) else source, name) as image:
        stored = image.size
        if min_side:
            image.draft(None, (min_side, min_side))
        # A progressive JPEG is held in full, however small it is decoded.
        width, height = stored if image.info.get("progressive") else image.size
        if width * height > max_pixels:
            raise _too_large(name, max_pixels)
        # Looking for a PNG's orientation decodes it, and decoding a TIFF drops its orientation.
        scaled = with_8_bits(image, value_range) if image.format == "PNG" else image
        frame = Frame.of(image, stored)
        return as_shown(scaled, value_range), frame


@contextmanager
def opened_image(file: str | Path | IO[bytes], name: str) -> Iterator[Image.Image]:
    """An image of which only the header is read yet. Any fault in the block names the file."""
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise _too_large(name, MAX_PIXELS) from None
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError(f"{name} is not an image. Use one of {', '.join(FORMATS)}.") from None
    except FileNotFoundError:
        raise InputError(f"{name} does not exist.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"{name} cannot be read: {first_line(error).rstrip('.')}.") from None


def _too_large(name: str, limit: int) -> TooLargeError:
    return TooLargeError(
        f"{name} is past the limit of {limit / 10**6:.3g} megapixels. Shrink or remove it."
    )


def as_shown(image: Image.Image, value_range: tuple[float, float] | None = None) -> Image.Image:
    """Settles orientation, depth and alpha.

    Plain `convert` makes deep images white, and transparent ones black.
    """
    image = ImageOps.exif_transpose(with_8_bits(image, value_range))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def with_8_bits(image: Image.Image, value_range: tuple[float, float] | None) -> Image.Image:
    """Scales a 16-bit or float image, whose black and white are `value_range` or its format's."""
    if not is_deep(image) or (image.mode == "RGB" and not value_range):
        return image
    values = np.nan_to_num(deep_values(image).astype(np.float32))
    black, white = value_range or (0, max(1 if image.mode == "F" else 65535, values.max()))
    levels = ((values.clip(black, white) - black) * (255 / (white - black))).round()
    if values.ndim == 2:
        levels[values == image.info.get("transparency")] = 255
    scaled = Image.fromarray(levels.astype(np.uint8))
    if "exif" in image.info:
        scaled.info["exif"] = image.info["exif"]
    return scaled


def is_deep(image: Image.Image) -> bool:
    """Whether an image has more than 8 bits. In colour, that shows only until it is loaded."""
    is_deep_colour = any("RGB;16" in str(tile.args) for tile in getattr(image, "tile", ()))
    return image.mode == "F" or image.mode.startswith("I") or is_deep_colour


def deep_values(image: Image.Image) -> np.ndarray:
    """A deep image's own values. Pillow would keep only the upper 8 bits of colours."""
    if image.mode != "RGB":
        return np.asarray(image)
    import cv2

    file = image.fp  # type: ignore[attr-defined]
    file.seek(0)
    values = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise OSError("its 16-bit colours cannot be decoded")
    return values[..., 2::-1]


def pixels_of(image: Image.Image, shape: tuple[int, int, int]) -> np.ndarray:
    """The whole image at a network's input size: uint8, height × width × channels."""
    channels, height, width = shape
    small = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.atleast_3d(np.array(small.convert("L" if channels == 1 else "RGB")))


def enlarged(image: Image.Image) -> Image.Image:
    """A small image at a whole multiple of its size, since a browser would blur its pixels."""
    factor = -(-SMALLEST_SHOWN_SIDE // max(image.size))
    return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)


def encoded(image: Image.Image, format: str = "PNG") -> bytes:
    file = BytesIO()
    image.save(file, format, compress_level=1, quality=90)
    return file.getvalue()
