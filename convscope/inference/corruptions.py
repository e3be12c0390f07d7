"""The ways in which images are spoilt to test a model's robustness.

After Hendrycks and Dietterich, "Benchmarking Neural Network Robustness to Common Corruptions and
Perturbations", 2019, and Goodfellow et al., "Explaining and Harnessing Adversarial Examples", 2015.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO

import numpy as np
import torch
from PIL import Image, ImageFilter

from convscope.data.dataset import Split
from convscope.data.objects import present, stacked
from convscope.data.preprocessing import to_image
from convscope.model import Model
from convscope.tasks.detection.collation import moved
from convscope.tasks.inference import inference_of

# From a model, a batch and some levels, to the spoilt batch at each level.
Spoil = Callable[[Model, Split, Sequence[float]], Iterator[Split]]


@dataclass(frozen=True)
class Corruption:
    title: str
    axis: str
    clean: float  # the level that stands for the image as it is
    levels: tuple[float, ...]
    spoil: Spoil
    needs_gradients: bool = False


def blurred(image: np.ndarray, percent: float) -> np.ndarray:
    sigma = percent / 100 * min(image.shape[:2])
    return _like(image, to_image(image).filter(ImageFilter.GaussianBlur(sigma)))


def noisy(image: np.ndarray, sigma: float) -> np.ndarray:
    """The image seeds its own noise, so that every model sees the same, in any batch."""
    random = np.random.default_rng(int(image.sum(dtype=np.int64)))
    return _bytes(image + sigma * random.standard_normal(image.shape, np.float32))


def compressed(image: np.ndarray, quality: float) -> np.ndarray:
    file = BytesIO()
    to_image(image).save(file, "JPEG", quality=round(quality))
    return _like(image, Image.open(file))


def brightened(image: np.ndarray, factor: float) -> np.ndarray:
    return _bytes(image * np.float32(factor))


def _each_image(
    change: Callable[[np.ndarray, float], np.ndarray],
    model: Model,
    batch: Split,
    levels: Sequence[float],
) -> Iterator[Split]:
    for level in levels:
        yield replace(batch, images=np.stack([change(image, level) for image in batch.images]))


def shifted(model: Model, batch: Split, levels: Sequence[float]) -> Iterator[Split]:
    """Moves the images right and down, and repeats their edges. Boxes move with them."""
    height, width = batch.images.shape[1:3]
    for percent in levels:
        across, down = (round(percent / 100 * side) for side in (width, height))
        kept = batch.images[:, : height - down, : width - across]
        images = np.pad(kept, [(0, 0), (down, 0), (across, 0), (0, 0)], mode="edge")
        source = [[0, 0], [width - across, height - down]]
        yield _redrawn(batch, images, source, [[across, down], [width, height]])


def fgsm_steps(model: Model, batch: Split, levels: Sequence[float]) -> Iterator[Split]:
    """Moves each value of the network's input by ε, in the direction that raises the loss."""
    preprocessing = model.preprocessing
    height, width = batch.images.shape[1:3]
    left, top, across, down = preprocessing.placement(width, height)
    pixels = np.stack([preprocessing.pixels(to_image(image)) for image in batch.images])
    target = [[left, top], [left + across, top + down]]
    seen = _redrawn(batch, pixels, [[0, 0], [width, height]], target)
    with torch.enable_grad():
        images = preprocessing.batch(pixels).requires_grad_()
        loss = inference_of(model).loss(model.module(images), images, seen)
        (gradient,) = torch.autograd.grad(loss, images)
    signs = gradient.sign().nan_to_num().permute(0, 2, 3, 1).numpy()
    for epsilon in levels:
        yield replace(seen, images=_bytes(pixels + epsilon * signs))


CORRUPTIONS = {
    "blur": Corruption(
        "Blur", "sigma, % of the side", 0, (0.5, 1, 2, 3, 5), partial(_each_image, blurred)
    ),
    "noise": Corruption(
        "Noise", "sigma, of 255 levels", 0, (4, 8, 16, 32, 48), partial(_each_image, noisy)
    ),
    "jpeg": Corruption(
        "JPEG", "quality", 100, (80, 50, 30, 15, 5), partial(_each_image, compressed)
    ),
    "brightness": Corruption(
        "Brightness", "factor", 1, (0.25, 0.5, 0.75, 1.5, 2), partial(_each_image, brightened)
    ),
    "shift": Corruption("Shift", "% of the side", 0, (3, 6, 12, 18, 25), shifted),
    "fgsm": Corruption("FGSM", "ε, of 255 levels", 0, (1, 2, 4, 8), fgsm_steps, True),
}


def _redrawn(
    batch: Split, images: np.ndarray, source: list[list[int]], target: list[list[int]]
) -> Split:
    """The batch with `images`, in which the rectangle `target` shows what `source` did."""
    if batch.objects is None:
        return replace(batch, images=images)
    objects = [moved(present(own), np.array(source), np.array(target)) for own in batch.objects]
    return replace(batch, images=images, objects=stacked(objects))


def _like(original: np.ndarray, image: Image.Image) -> np.ndarray:
    return np.asarray(image)[..., : original.shape[2]]


def _bytes(values: np.ndarray) -> np.ndarray:
    return values.round().clip(0, 255).astype(np.uint8)
