"""How alike two networks' layers are: linear centred kernel alignment, in minibatches."""

import numpy as np
import torch
from torch import Tensor

from convscope.errors import InputError
from convscope.explain.probing.layers import survey_of, watching
from convscope.model import Model
from convscope.progress import Progress, shared, silent

BATCH, SMALLEST_BATCH = 16, 4


def cka(first: Model, second: Model, images: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """A row for each layer of the first network, and a column for each of the second."""
    if len(images) < SMALLEST_BATCH:
        raise InputError(f"CKA needs at least {SMALLEST_BATCH} images, not {len(images)}.")
    # A data set may be sorted by class, and the estimate needs mixed batches.
    mixed = np.random.default_rng(0).permutation(len(images))
    parts = np.array_split(mixed, max(1, len(images) // BATCH))
    kernels = [
        (_kernels(first, images[part]), _kernels(second, images[part]))
        for part, _ in shared(progress, parts)
    ]
    rows, columns = (torch.cat(side, dim=1) for side in zip(*kernels, strict=True))
    return alignment(rows, columns).numpy()


def alignment(rows: Tensor, columns: Tensor) -> Tensor:
    """The cosine between every pair of centred kernels. A constant layer scores 0."""
    return (rows @ columns.T / rows.norm(dim=1)[:, None] / columns.norm(dim=1)).nan_to_num()


def centred_kernel(maps: Tensor) -> Tensor:
    """The images' Gram matrix, flattened, and centred so that small batches bring no bias."""
    features, count = (maps - maps.mean(0)).flatten(1), len(maps)
    gram = (features @ features.T).double().fill_diagonal_(0)
    sums = gram.sum(0) / (count - 2)
    return (gram - sums - sums[:, None] + sums.sum() / (count - 1)).fill_diagonal_(0).flatten()


def _kernels(model: Model, images: np.ndarray) -> Tensor:
    found: list[Tensor] = []
    layers = survey_of(model).layers
    watched = watching(model.module, layers, lambda _, maps: found.append(centred_kernel(maps)))
    watched(model.preprocessing.batch(images))
    return torch.stack(found)
