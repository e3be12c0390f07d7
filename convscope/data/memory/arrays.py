"""Reads an array or a tensor as images, whatever the order of its axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Number

import numpy as np
import torch
from PIL import Image

from convscope.data.images import MAX_PIXELS, as_shown
from convscope.data.memory import values
from convscope.data.memory.values import Normalisation, as_array
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.units import shape_text

SINGLE = ("HW", "HWC", "CHW")
BATCH = ("NHW", "NHWC", "NCHW")
CHANNELS = (1, 3, 4)
WHITE_IN_16_BITS = 65535


@dataclass(frozen=True)
class Pixels:
    array: np.ndarray  # N × H × W × C, of 8 bits or more
    normalisation: Normalisation | None  # that of the floats which they were read from

    def images(self, value_range: tuple[float, float] | None = None) -> Iterator[Image.Image]:
        """`value_range` is black and white, if the pixels have more than 8 bits."""
        for pixels in self.array:
            if pixels.dtype != np.uint8:
                levels = np.interp(pixels, value_range or (0, WHITE_IN_16_BITS), (0, 255))
                pixels = levels.round().astype(np.uint8)
            image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
            yield as_shown(image) if image.mode == "RGBA" else image


def is_array(given: object) -> bool:
    """Whether it is an array, a tensor, or lists of numbers that are nested like one."""
    if isinstance(given, np.ndarray):
        return given.dtype.kind not in "OSU"  # which hold images, or their paths
    if not isinstance(given, list | tuple):
        return isinstance(given, torch.Tensor)
    while isinstance(given, list | tuple) and given:
        given = given[0]
    return isinstance(given, Number)


def read_pixels(
    given: object,
    name: str,
    layouts: Sequence[str] = (*SINGLE, *BATCH),
    normalisation: Normalisation | None = None,
    model: Preprocessing | None = None,
) -> Pixels:
    """What is not said is told from the shape and the values, and else from the model's input."""
    array = as_array(given)
    if array.dtype.kind not in "buif" or not array.size:
        raise InputError(f"{name} is empty, or holds something other than real numbers.")
    layout = _layout(array.shape, name, layouts, model.shape[0] if model else None)
    missing = [axis for axis in "NC" if axis not in layout]
    axes = [*layout, *missing]
    array = array.reshape(*array.shape, *[1] * len(missing)).transpose(*map(axes.index, "NHWC"))
    if array.shape[1] * array.shape[2] > MAX_PIXELS:
        raise InputError(f"{name} is past the limit of {MAX_PIXELS / 10**6:.3g} megapixels.")
    if model and not isinstance(given, torch.Tensor) and _is_deep(array, model.value_range):
        return Pixels(array, None)
    if array.dtype.kind != "f":
        return Pixels(values.whole_pixels(array, name), None)
    likely = [Normalisation(model.mean, model.std)] if model else []
    normalisation = normalisation or values.find_normalisation(array, name, likely)
    return Pixels(values.eight_bits(array, normalisation, name), normalisation)


def named_layout(layout: str | None, usual: Sequence[str] = (*SINGLE, *BATCH)) -> Sequence[str]:
    """The layouts that a user's word allows. `CHW` stands for a batch of such images too."""
    if layout is None:
        return usual
    if layout.upper() not in (*SINGLE, *BATCH):
        raise InputError(f"The layout is one of {', '.join((*SINGLE, *BATCH))}, not `{layout}`.")
    single = layout.upper().removeprefix("N")
    return [one for one in (single, f"N{single}") if one in usual]


def _is_deep(array: np.ndarray, value_range: tuple[float, float] | None) -> bool:
    """Whether it holds the values of 16-bit or float files, such as a model has learned from."""
    if value_range is None or array.dtype in (np.uint8, bool):
        return False
    black, white = value_range
    return 0 <= black < white <= 1 or not 0 <= array.min() <= array.max() <= 1


def _layout(shape: tuple[int, ...], name: str, allowed: Sequence[str], channels: int | None) -> str:
    """`channels` are those that the model takes, if there is a model."""
    fitting = [layout for layout in allowed if _fits(layout, shape)]
    if len(fitting) > 1 and "NHW" in fitting and not _may_be_grey_images(shape[0], channels):
        fitting.remove("NHW")
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise InputError(
            f"{name} is {shape_text(shape)}, which could be {' or '.join(fitting)}. Say which, as "
            f'in `convscope.to_images(images, layout="{fitting[-1]}")`.'
        )
    raise InputError(
        f"{name} is {shape_text(shape) or 'one number'}, which is none of {', '.join(allowed)} "
        "with 1, 3 or 4 channels. Reshape it."
    )


def _may_be_grey_images(count: int, channels: int | None) -> bool:
    """Whether three or four maps are as likely to be several images as the channels of one."""
    return count in (3, 4) and (channels == 1 or (channels is None and count == 4))


def _fits(layout: str, shape: tuple[int, ...]) -> bool:
    if len(layout) != len(shape):
        return False
    return "C" not in layout or shape[layout.index("C")] in CHANNELS
