import numpy as np
import pytest
import torch
from PIL import Image

from convscope.data.augmentation.batch import Augmentation
from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing
from convscope.tasks.detection.collation import Batches
from convscope.tasks.detection.decoding import in_image

SHAPE = (3, 96, 128)
LETTERBOX = Preprocessing(shape=SHAPE, letterbox=True)


def red_boxes(count=12, width=150, height=200):
    """Black images, upright though the network's input is not, each with one red rectangle."""
    random = np.random.default_rng(0)
    images, objects = np.zeros((count, height, width, 3), np.uint8), np.zeros((count, 1, 6), "f4")
    for image, own in zip(images, objects, strict=True):
        left, top = random.integers(0, 80, 2)
        right, bottom = np.add((left, top), random.integers(40, 70, 2))
        image[top:bottom, left:right, 0] = 255
        own[0, 1:5] = left, top, right, bottom
    return Split(images, np.zeros(count, int), objects=objects)


def is_red(pixels):
    return pixels[..., 0].astype(int) - pixels[..., 1] > 128


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"flip": True},
        {"turn": True},
        {"crop": 12},
        {"zoom": 0.5},
        {"mosaic": 1, "zoom": 0.4, "flip": True},
    ],
    ids=str,
)
def test_every_box_lies_on_its_object(options):
    batches = Batches(red_boxes(), LETTERBOX, Augmentation(**options), 12, 0, torch.device("cpu"))
    for step in range(3):
        batch = batches.at(step, SHAPE[1:])
        reds, boxed = is_red(LETTERBOX.restore(batch.images)), np.zeros((12, *SHAPE[1:]), bool)
        for image, row in (batch.classes >= 0).nonzero().tolist():
            box = batch.boxes[image, row] * torch.tensor([128, 96] * 2)
            left, top, right, bottom = box.round().int().tolist()
            assert reds[image, top + 1 : bottom - 1, left + 1 : right - 1].all()
            boxed[image, max(0, top - 1) : bottom + 1, max(0, left - 1) : right + 1] = True
        # Slivers that a cut leaves of an object get no box.
        assert boxed[reds].mean() > (0.9 if options else 0.999)


@pytest.mark.parametrize("size", [(640, 480), (301, 977), (50, 12)])
def test_a_box_in_the_letterbox_maps_back_to_the_image(size):
    wanted = np.array([0.2, 0.25, 0.7, 0.75]) * [*size, *size]
    image = Image.new("RGB", size)
    image.paste("red", tuple(wanted.round().astype(int)))
    rows, columns = np.nonzero(is_red(LETTERBOX.pixels(image)))
    seen = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / (
        [128, 96] * 2
    )
    a_pixel = max(size[0] / 128, size[1] / 96, 1)
    assert in_image(torch.tensor(seen), *size, SHAPE).tolist() == pytest.approx(wanted, abs=a_pixel)
