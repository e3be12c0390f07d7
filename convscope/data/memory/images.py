"""The one reader of images that are held in memory."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor

from convscope.data.memory.arrays import BATCH, SINGLE, is_array, read_pixels
from convscope.data.memory.torch_data import PlainData, TorchData
from convscope.data.memory.values import UNCHANGED, Normalisation
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError

Picture = str | Path | bytes | Image.Image  # what the readers of files take
OneImage = Picture | np.ndarray | Tensor | list[Any]
Images = OneImage | Iterable[OneImage] | TorchData


@dataclass
class ImageReader:
    """Turns arrays and tensors into Pillow images, and notes how they were prepared."""

    layouts: Sequence[str] = (*SINGLE, *BATCH)
    stated: Normalisation | None = None
    model: Preprocessing | None = None
    # Of the floats that were read, which is how their owner feeds a network.
    normalisation: Normalisation | None = None
    shapes: frozenset[tuple[int, int, int]] = frozenset()

    @property
    def shape(self) -> tuple[int, int, int] | None:
        """That of the tensors, if they all have one."""
        return next(iter(self.shapes)) if len(self.shapes) == 1 else None

    def read(self, given: Images) -> Iterator[Picture]:
        """Files and Pillow images are passed on as they are."""
        if isinstance(given, TorchData):
            plain = PlainData.of(given)
            yield from self.read_from(plain, (image for image, _ in plain))
        elif isinstance(given, Picture) or is_array(given) or not isinstance(given, Iterable):
            yield from self._read_one(given, "The image")
        else:
            yield from self.read_each(given)

    def read_from(self, plain: PlainData, images: Iterable[object]) -> Iterator[Picture]:
        """Reads a data set's images, from which its own `Normalize` has been taken out."""
        if plain.normalisation:
            self.stated = None
            self.normalisation = plain.normalisation
        return self.read_each(images)

    def read_each(self, items: Iterable[object]) -> Iterator[Picture]:
        for number, item in enumerate(items, 1):
            yield from self._read_one(item, f"Image {number}")

    def _read_one(self, given: object, name: str) -> Iterator[Picture]:
        if isinstance(given, Picture):
            yield given
            return
        if isinstance(given, os.PathLike):
            yield Path(given)
            return
        if not is_array(given):
            raise InputError(
                f"{name} is of the type `{type(given).__name__}`. Give a path, the bytes of a "
                "file, a Pillow image, an array or a tensor."
            )
        pixels = read_pixels(given, name, self.layouts, self.stated, self.model)
        if self.normalisation in (None, UNCHANGED):
            self.normalisation = pixels.normalisation or self.normalisation
        if isinstance(given, Tensor) and pixels.normalisation:
            _, height, width, channels = pixels.array.shape
            self.shapes |= {(channels, height, width)}
        yield from pixels.images(self.model.value_range if self.model else None)
