"""The sample of images on which channels are ranked, and statistics and ranges are measured."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from convscope.data.dataset import DataSet
from convscope.explain.features.redundancy import batches
from convscope.model import Blueprint

FEWEST_IMAGES = 64
MOST_IMAGES = 512
MOST_PIXELS = 2**22
NORM_BATCH = 32


def calibration_batches(data: DataSet, blueprint: Blueprint) -> list[Tensor]:
    """Training images, always the same ones, mixed so that every batch has several classes."""
    _, height, width = blueprint.shape
    count = min(max(MOST_PIXELS // (height * width), FEWEST_IMAGES), MOST_IMAGES)
    sample = data.splits["train"].sample(count)
    mixed = np.random.default_rng(0).permutation(sample.images)
    return list(batches(mixed, blueprint.preprocessing))


def recalibrate_norms(network: nn.Module, sample: Sequence[Tensor]) -> None:
    """Measures batch statistics anew. After pruning, the old ones would do most of the damage."""
    images = torch.cat(list(sample))
    update_bn(images.tensor_split(max(1, len(images) // NORM_BATCH)), network)
