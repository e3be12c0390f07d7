"""Images that are the rows of a CSV file, as Kaggle has MNIST and FER-2013."""

import math
import re
from io import StringIO
from pathlib import PurePosixPath

import numpy as np

from convscope.data.dataset import SPLITS
from convscope.data.importers.layout import split_in_words
from convscope.data.importers.listing import Files
from convscope.data.importers.npz import Arrays
from convscope.data.importers.tables.columns import split_of_word
from convscope.data.importers.tables.headings import LABELS, SPLIT, key_of
from convscope.errors import InputError, first_line

MAX_BYTES = 400 * 10**6
PIXEL = re.compile(r"pix(el)?s?\d*|\d+x\d+")
HAS_PIXELS = re.compile(r"[^\n]*\b(pix(el)?_?[01]+|pixels|1x1)\b", re.IGNORECASE)


def pixel_arrays(files: Files) -> Arrays:
    """Reads the tables that have pixels and a class in each row. The result may be empty."""
    arrays: Arrays = {}
    origins: dict[str, PurePosixPath] = {}
    paths = [path for path in files.with_suffix(".csv") if HAS_PIXELS.match(files.head(path))]
    for path in paths:
        for split, own in _read(files, path).items():
            if origins.setdefault(split, path) != path:
                raise InputError(f"`{origins[split]}` and `{path}` are two data sets. Import one.")
            arrays[split] = own
    return arrays


def _read(files: Files, path: PurePosixPath) -> Arrays:
    import pandas

    text = files.text(path, MAX_BYTES)
    try:
        table = pandas.read_csv(StringIO(text), skipinitialspace=True).rename(columns=key_of)
        label = next((key for key in (*LABELS, "emotion") if key in table), None)
        if not label or table.empty:  # a competition's test images
            return {}
        pixels = table[[key for key in table if PIXEL.fullmatch(key)]]
        if pixels.shape[1] == 1:  # all in one cell, between blanks
            values = np.loadtxt(pixels.iloc[:, 0].astype(str), np.float32, ndmin=2)
        else:
            values = pixels.to_numpy(np.float32)
    except (ValueError, TypeError) as error:
        raise InputError(f"`{path}` is not rows of pixels: {first_line(error)}.") from None
    if np.isnan(values).any() or table[label].isna().any():
        raise InputError(f"`{path}` has rows with an empty cell. Fill or remove them.")
    images = _as_squares(values, path)
    labels = np.array(table[label].tolist())
    splits = np.full(len(table), split_in_words(path.stem) or "train", object)
    for key in filter(SPLIT.fullmatch, table):
        stated = table[key].astype(str).map(split_of_word)
        splits = np.where(stated.isin(SPLITS), stated, splits)
    return {s: {"images": images[splits == s], "labels": labels[splits == s]} for s in set(splits)}


def _as_squares(values: np.ndarray, path: PurePosixPath) -> np.ndarray:
    count = values.shape[1]
    for channels in (1, 3):
        side = math.isqrt(count // channels)
        if channels * side**2 == count:
            return values.reshape(-1, side, side, channels)
    raise InputError(f"`{path}` has {count:,} values an image, which is no square. Use `.npz`.")
