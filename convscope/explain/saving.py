"""The files that explanations are saved as."""

import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import ZipFile

import numpy as np

from convscope.data.images import encoded
from convscope.errors import InputError
from convscope.explain.overlay import OPACITY, stretched
from convscope.files import write_atomically
from convscope.spreadsheet import csv_text

if TYPE_CHECKING:
    from convscope.explain.heatmaps.explanation import Explanation


def save_overlay_or_map(explanation: "Explanation", path: str | Path) -> None:
    if output_format(path) == ".png":
        content = encoded(explanation.overlay())
    else:
        file = BytesIO()
        np.save(file, stretched(explanation.heatmap.values, explanation.image.size))
        content = file.getvalue()
    write_atomically(Path(path), content)


def output_format(path: str | Path) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".npy"):
        raise InputError(f"`{path}` must end in .png, for the overlay, or .npy, for the map.")
    return suffix


def archive(explanations: Mapping[str, "Explanation"], opacity: float = OPACITY) -> bytes:
    """Returns a ZIP with each named image's overlay, and `predictions.csv`."""
    rows = []
    file = BytesIO()
    with ZipFile(file, "w") as zipped:
        for number, (name, explanation) in enumerate(explanations.items(), 1):
            entry = f"{number:02}-{file_stem(name)}.png"
            zipped.writestr(entry, encoded(explanation.overlay(opacity)))
            rows += [{"image": name, "overlay": entry, **row} for row in explanation.rows()]
        zipped.writestr("predictions.csv", csv_text(rows))
    return file.getvalue()


def file_stem(name: str) -> str:
    """Strips an image's name of its suffix, and of anything that a file system would mind."""
    return re.sub(r"\W+", "-", re.sub(r"\.\w{3,4}$", "", name)).strip("-")[:60] or "image"
