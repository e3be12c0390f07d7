"""How alike two networks' layers are: linear centred kernel alignment, in minibatches."""

import math
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from convscope.data.preprocessing import to_image
from convscope.explain.features.redundancy import model_batches
from convscope.explain.probing.layers import MapLayer, survey_of, watching
from convscope.model import Model
from convscope.progress import Progress, shared, silent

BATCH = 16
FEWEST_IMAGES = 64  # with fewer, the estimate is mostly noise
SMALLEST_CROP = 0.3  # of each side
MOST_VALUES = 2**22  # of one image, in all layers together


def cka(first: Model, second: Model, images: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """Returns the alignments, from 0 to 1, with a row for each layer of the first network."""
    images = with_crops(images)
    # A data set may be sorted by class, and the estimate needs mixed batches.
    mixed = np.random.default_rng(0).permutation(len(images))
    parts = np.array_split(mixed, len(images) // BATCH)
    kernels = {
        model: torch.cat([_kernels(model, images[part]) for part, _ in shared(own, parts)], dim=1)
        for model, own in shared(progress, list(dict.fromkeys((first, second))))
    }
    # The unbiased estimate of an alignment near zero can fall just below it.
    return alignment(kernels[first], kernels[second]).clamp(0, 1).numpy()


def with_crops(images: np.ndarray) -> np.ndarray:
    """Adds random crops of the images, at their size, until there are enough."""
    random = np.random.default_rng(0)
    count, height, width, channels = images.shape
    crops = []
    for index in range(count, FEWEST_IMAGES):
        share = random.uniform(SMALLEST_CROP, 0.8)
        x, y = random.uniform(0, 1 - share, 2)
        box = (x * width, y * height, (x + share) * width, (y + share) * height)
        crop = to_image(images[index % count]).resize(
            (width, height), Image.Resampling.BILINEAR, box
        )
        crops.append(np.asarray(crop)[..., :channels])
    return np.concatenate([images, crops]) if crops else images


def alignment(rows: Tensor, columns: Tensor) -> Tensor:
    """Returns the cosine between every pair of centred kernels. A constant layer scores 0."""
    return (rows @ columns.T / rows.norm(dim=1)[:, None] / columns.norm(dim=1)).nan_to_num()


def centred_kernel(features: Tensor) -> Tensor:
    """Returns the images' Gram matrix, flattened, and centred so that it is unbiased."""
    count = len(features)
    centred = features - features.mean(0)
    gram = (centred @ centred.T).double().fill_diagonal_(0)
    sums = gram.sum(0) / (count - 2)
    return (gram - sums - sums[:, None] + sums.sum() / (count - 1)).fill_diagonal_(0).flatten()


def _kernels(model: Model, images: np.ndarray) -> Tensor:
    layers = survey_of(model).layers
    places = {layer: _sampled(layer, MOST_VALUES // len(layers)) for layer in layers}
    features: dict[MapLayer, list[Tensor]] = {layer: [] for layer in layers}

    def keep(layer: MapLayer, maps: Tensor) -> None:
        index: tuple[Any, ...] = (slice(None), *places[layer])
        features[layer].append(maps[index].flatten(1).clone())

    watched = watching(model.module, layers, keep)
    for batch in model_batches(model, images):
        watched(batch)
    return torch.stack([centred_kernel(torch.cat(features.pop(layer))) for layer in layers])


def _sampled(layer: MapLayer, most: int) -> tuple[Tensor, ...]:
    """Indexes a fixed random sample of a layer's values, which estimates the same kernel.

    A layer of up to `most` values is taken whole.
    """
    size = math.prod(layer.shape)
    if size <= most:
        return ()
    chosen = torch.randint(size, (most,), generator=torch.Generator().manual_seed(0))
    return torch.unravel_index(chosen.sort().values, layer.shape)
