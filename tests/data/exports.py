"""Photos with coloured patches, labelled in the formats of labelling tools."""

import json
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from convscope.data.objects import present
from tests.data.pictures import encoded

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
NAMES = list(COLOURS)


@dataclass
class Photo:
    stem: str
    image: Image.Image
    boxes: list  # of name, left, top, right, bottom

    def content(self, format="JPEG"):
        return encoded(self.image, format, quality=95, subsampling=0)

    def voc(self, size=None, filename=None):
        objects = "".join(voc_object(*box) for box in self.boxes)
        width, height = size or self.image.size
        return (
            f"<annotation><filename>{filename or self.stem + '.jpg'}</filename><size><width>{width}"
            f"</width><height>{height}</height></size>{objects}</annotation>"
        )

    def yolo(self, names=NAMES):
        width, height = self.image.size
        return "".join(
            f"{names.index(name)} {(left + right) / 2 / width:.6f} {(top + low) / 2 / height:.6f} "
            f"{(right - left) / width:.6f} {(low - top) / height:.6f}\n"
            for name, left, top, right, low in self.boxes
        )


def photo(seed, size=(96, 72), objects=2):
    """Grey clouds with a patch in the top left quarter, and one in the bottom right."""
    random = np.random.default_rng(seed)
    clouds = Image.fromarray(random.integers(0, 256, (6, 6), np.uint8))
    image, boxes = clouds.resize(size, Image.Resampling.BICUBIC).convert("RGB"), []
    for number in range(objects):
        start = (random.uniform(0.05, 0.15, 2) + 0.55 * number) * size
        end = start + random.uniform(0.2, 0.28, 2) * size
        left, top, right, bottom = (int(edge) for edge in (*start, *end))
        name = NAMES[(seed + number) % len(NAMES)]
        ImageDraw.Draw(image).rectangle((left, top, right - 1, bottom - 1), COLOURS[name])
        boxes.append((name, left, top, right, bottom))
    return Photo(f"img_{seed}", image, boxes)


def voc_object(name, *edges, more=""):
    tags = ("xmin", "ymin", "xmax", "ymax")
    box = "".join(f"<{tag}>{edge}</{tag}>" for tag, edge in zip(tags, edges, strict=True))
    return f"<object>{more}<name>{name}</name><bndbox>{box}</bndbox></object>"


def coco(photos, ids=(1, 2, 3), name="{}.jpg"):
    number = dict(zip(NAMES, ids, strict=True))
    return {
        "images": [
            {
                "id": at,
                "file_name": name.format(p.stem),
                "width": p.image.width,
                "height": p.image.height,
            }
            for at, p in enumerate(photos)
        ],
        "annotations": [
            {"image_id": at, "category_id": number[n], "bbox": [x, y, right - x, bottom - y]}
            for at, p in enumerate(photos)
            for n, x, y, right, bottom in p.boxes
        ],
        "categories": [{"id": key, "name": label} for label, key in number.items()],
    }


def images(photos, pattern="{}.jpg"):
    return {pattern.format(p.stem): p.content() for p in photos}


def vocs(photos, pattern="{}.xml"):
    return {pattern.format(p.stem): p.voc() for p in photos}


def yolos(photos, pattern="{}.txt", names=NAMES):
    return {pattern.format(p.stem): p.yolo(names) for p in photos}


def listed(photos, pattern="{}"):
    return "".join(f"{pattern.format(p.stem)}\n" for p in photos)


def as_bytes(files):
    texts = {name: json.dumps(c) if isinstance(c, dict) else c for name, c in files.items()}
    return {name: c.encode() if isinstance(c, str) else c for name, c in texts.items()}


def imported(workspace, files):
    return workspace.data.load(workspace.data.keep(as_bytes(files), "mine"))


def objects_in(data, name):
    """The rows of the image whose path ends in `name`."""
    (rows,) = (
        present(objects)
        for split in data.splits.values()
        for path, objects in zip(split.names, split.objects, strict=True)
        if path.endswith(name)
    )
    return rows


def assert_boxes_hold_the_patches(data, slack=1.5):
    """Every patch has its box, as measured on the stored pixels, and there is no other box."""
    for split in data.splits.values():
        for path, pixels, objects in zip(split.names, split.images, split.objects, strict=True):
            seen = {}
            for name, colour in COLOURS.items():
                rows, columns = np.nonzero(abs(pixels - np.array(colour)).max(2) < 100)
                if len(rows) > 4:
                    seen[name] = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            boxes = {data.classes[int(row[0])]: row[1:5] for row in present(objects)}
            assert boxes.keys() == seen.keys(), path
            assert all(abs(boxes[name] - seen[name]).max() <= slack for name in seen), path
