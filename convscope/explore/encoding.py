"""Maps and images in the form that the browser draws."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from convscope.data.images import encoded

LARGEST_TILE = 64


def tiles(maps: Tensor, channels: Sequence[int] = (0,)) -> dict[str, Any]:
    """Packs some of C × H × W maps as bytes, each from its lowest value to its highest."""
    chosen = maps[list(channels)].float().nan_to_num(0, 0, 0)
    shrink = LARGEST_TILE / max(chosen.shape[1:])
    if shrink < 1:
        height, width = (max(1, round(side * shrink)) for side in chosen.shape[1:])
        chosen = F.adaptive_avg_pool2d(chosen, (height, width))
    values = chosen.numpy()
    low = values.min((1, 2), keepdims=True)
    high = values.max((1, 2), keepdims=True)
    levels = np.rint((values - low) / np.where(high > low, high - low, 1) * 255)
    return {
        "channels": list(channels),
        "sides": values.shape[1:],
        "low": rounded(low.ravel()),
        "high": rounded(high.ravel()),
        "levels": as_text(levels.astype(np.uint8).tobytes()),
    }


def rounded(values: Tensor | np.ndarray) -> Any:
    """Returns nested lists, with five digits of the largest value."""
    finite = np.nan_to_num(np.asarray(values).astype(float), posinf=0, neginf=0)
    largest = np.abs(finite).max(initial=0) or 1
    return finite.round(4 - int(np.floor(np.log10(largest)))).tolist()


def data_url(image: Image.Image, format: str = "PNG") -> str:
    return f"data:image/{format.lower()};base64,{as_text(encoded(image, format))}"


def as_text(content: bytes) -> str:
    return base64.b64encode(content).decode()
