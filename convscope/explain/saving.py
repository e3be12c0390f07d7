"""The files that explanations are saved as."""

import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Protocol
from zipfile import ZipFile

import numpy as np
from PIL import Image

from convscope.data.images import encoded
from convscope.errors import InputError
from convscope.explain.overlay import OPACITY, stretched
from convscope.files import write_atomically
from convscope.spreadsheet import csv_text


class Explained(Protocol):
    """A classifier's explanation, or a detector's."""

    @property
    def image(self) -> Image.Image: ...

    def overlay(self, opacity: float = OPACITY) -> Image.Image: ...

    def rows(self) -> list[dict[str, object]]:
        """Its lines of `predictions.csv`."""


def save_overlay_or_map(explanation: Explained, values: np.ndarray, path: str | Path) -> None:
    if output_format(path) == ".png":
        content = encoded(explanation.overlay())
    else:
        np.save(file := BytesIO(), stretched(values, explanation.image.size))
        content = file.getvalue()
    write_atomically(Path(path), content)


def output_format(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".npy"):
        raise InputError(f"`{path}` must end in .png, for the overlay, or .npy, for the map.")
    return suffix


def archive(explanations: Mapping[str, Explained], opacity: float = OPACITY) -> bytes:
    """A ZIP with each named image's overlay, and `predictions.csv`."""
    rows = []
    with ZipFile(file := BytesIO(), "w") as zipped:
        for number, (name, explanation) in enumerate(explanations.items(), 1):
            entry = f"{number:02}-{file_stem(name)}.png"
            zipped.writestr(entry, encoded(explanation.overlay(opacity)))
            rows += [{"image": name, "overlay": entry, **row} for row in explanation.rows()]
        zipped.writestr("predictions.csv", csv_text(rows))
    return file.getvalue()


def file_stem(name: str) -> str:
    """An image's name without its suffix, or anything that a file system would mind."""
    return re.sub(r"\W+", "-", re.sub(r"\.\w{3,4}$", "", name)).strip("-")[:60] or "image"
