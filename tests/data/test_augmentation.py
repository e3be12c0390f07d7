import numpy as np
import pytest
import torch

from convscope.data.augmentation.batch import Augmentation
from convscope.data.augmentation.options import AugmentationOptions
from convscope.data.dataset import DataSet, Outline, Split
from convscope.tasks.classification.preview import augmented_examples
from tests.data.pictures import picture

IMAGES = np.stack([picture(seed, size=(32, 24)) for seed in range(16)])
OUTLINE = Outline(name="clouds", shape=(3, 24, 32), classes=("a", "b"))
DATA = DataSet(OUTLINE, {"train": Split(IMAGES, np.arange(16) % 2)})


def epochs(**options):
    torch.manual_seed(0)
    return augmented_examples(DATA, AugmentationOptions(**{"flip": False} | options), 16, 2)[1:]


def test_without_augmentation_the_images_are_unchanged():
    assert all(np.array_equal(epoch, IMAGES) for epoch in epochs())


def test_two_epochs_show_both_sides_of_every_image():
    for image, *seen in zip(IMAGES, *epochs(flip=None), strict=True):
        assert {view.tobytes() for view in seen} == {image.tobytes(), image[:, ::-1].tobytes()}


def test_digits_are_not_mirrored_unless_asked():
    digits = OUTLINE.model_copy(update={"flips": False})
    assert not Augmentation.of(AugmentationOptions(), digits).flip
    assert Augmentation.of(AugmentationOptions(flip=True), digits).flip


@pytest.mark.parametrize(("width", "expected"), [(24, {0, 1, 2, 3}), (32, {0, 2})])
def test_turns_keep_the_images_shape(width, expected):
    torch.manual_seed(0)
    images = torch.tensor(IMAGES[:, :, :width]).permute(0, 3, 1, 2)
    pairs = zip(images, Augmentation(turn=True).pixels(images), strict=True)
    quarters = {next(k for k in range(4) if a.rot90(k, (1, 2)).equal(b)) for a, b in pairs}
    assert quarters == expected


def test_a_shift_is_a_window_on_the_mirrored_border():
    for image, shifted in zip(IMAGES, epochs(crop=2)[0], strict=True):
        padded = np.pad(image, ((2, 2), (2, 2), (0, 0)), "reflect")
        windows = (padded[y : y + 24, x : x + 32] for y in range(5) for x in range(5))
        assert any(np.array_equal(window, shifted) for window in windows)


def test_zoom_stays_inside_the_image_and_within_its_share():
    ramp = torch.linspace(0, 1, 64).expand(50, 1, 64, 64)
    zoomed, _ = Augmentation(zoom=0.3).blend(ramp, np.random.default_rng(0))
    spans = zoomed[:, 0, 0, -1] - zoomed[:, 0, 0, 0]
    assert 0.69 < spans.min() < 0.8 < 0.9 < spans.max() <= 1
    assert (zoomed.diff() > 0).all()


@pytest.mark.parametrize(
    "options",
    [{"colour": 0.3}, {"cutout": 0.5}, {"policy": "randaugment"}, {"policy": "autoaugment"}],
)
def test_each_epoch_differs_but_resembles_the_original(options):
    first, second = epochs(**options)
    assert not np.array_equal(first, second)
    assert 0 < np.abs(first.astype(int) - IMAGES).mean() < 80


@pytest.mark.parametrize("option", ["mixup", "cutmix"])
def test_a_blends_share_is_the_share_of_its_pixels(option):
    pair = torch.stack([torch.ones(3, 16, 16), torch.zeros(3, 16, 16)])
    blended, own = Augmentation(**{option: 1.0}).blend(pair, np.random.default_rng(1))
    assert 0 < own < 1 and blended[0].mean().item() == pytest.approx(own)
