"""Remakes the bundled part of Fashion-MNIST from the original idx files.

python scripts/make_fashion_mini.py FOLDER

Debian's `dataset-fashion-mnist` package has the files.
"""

import gzip
import io
import sys
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

import numpy as np

from convscope.data.builtin.catalogue import CLOTHES, DEFAULT
from convscope.resources import ASSETS

# Each split's original, and which images of every class it takes, in their original order.
PARTS = {
    "train": ("train", slice(0, 1550)),
    "val": ("train", slice(1550, 1650)),
    "test": ("t10k", slice(0, 200)),
}


def main(originals: Path) -> None:
    def read(name: str, header: int) -> np.ndarray:
        content = gzip.decompress((originals / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    for split, (part, wanted) in PARTS.items():
        images = read(f"{part}-images-idx3", 16).reshape(-1, 28, 28)
        labels = read(f"{part}-labels-idx1", 8)
        chosen = np.sort(np.concatenate([np.flatnonzero(labels == c)[wanted] for c in range(10)]))
        arrays = {"images": images[chosen], "labels": labels[chosen], "classes": np.array(CLOTHES)}
        with ZipFile(ASSETS / "data" / DEFAULT / f"{split}.npz", "w", ZIP_LZMA) as archive:
            for key, array in arrays.items():
                np.save(buffer := io.BytesIO(), array)
                archive.writestr(f"{key}.npy", buffer.getvalue())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
