"""Generated photos, and the archives and folders that people put them in."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
from PIL import Image, ImageDraw

TINTS = [(220, 60, 40), (50, 170, 70), (60, 90, 220), (230, 200, 40)]


def picture(seed, kind=0, size=(96, 72)):
    """Clouds that differ with `seed`, behind a disc whose colour is the class."""
    random = np.random.default_rng([seed, kind])
    clouds = Image.fromarray(random.integers(40, 216, (6, 6, 1), np.uint8).repeat(3, 2))
    image = clouds.resize(size, Image.Resampling.BICUBIC)
    centre = random.uniform(0.3, 0.7, 2) * size
    ImageDraw.Draw(image).circle(centre.tolist(), min(size) / 5, TINTS[kind % len(TINTS)])
    return image


def encoded(image, format="JPEG", **options):
    content = BytesIO()
    image.save(content, format, **options)
    return content.getvalue()


def class_files(counts, size=(96, 72)):
    """Files by path, from the number of images in each class."""
    return {
        f"{label}/{kind}-{seed}.jpg": encoded(picture(seed, kind, size))
        for kind, (label, count) in enumerate(counts.items())
        for seed in range(count)
    }


def write_zip(path, files):
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
