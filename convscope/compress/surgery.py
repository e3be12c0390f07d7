"""Carries a trained network's weights through the transforms that were planned for it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from convscope.compress.channels import prune_channels
from convscope.compress.low_rank import factorise_layers
from convscope.compress.sparsity import zero_weights
from convscope.data.dataset import DataSet
from convscope.explain.features.redundancy import batches
from convscope.model import Blueprint
from convscope.transforms import Factorisation, Narrowing, Sparsity

CALIBRATION_IMAGES, CALIBRATION_PIXELS, FEWEST_IMAGES = 512, 2**22, 64
IMAGES_A_BATCH = 32


def calibration_batches(data: DataSet, blueprint: Blueprint) -> list[Tensor]:
    """Training images, always the same ones, mixed so that every batch has several classes."""
    affordable = CALIBRATION_PIXELS // (blueprint.shape[1] * blueprint.shape[2])
    images = data.splits["train"].sample(min(max(affordable, FEWEST_IMAGES), CALIBRATION_IMAGES))
    mixed = np.random.default_rng(0).permutation(images.images)
    return list(batches(mixed, blueprint.preprocessing))


def operate(
    network: nn.Module, before: Blueprint, after: Blueprint, images: Sequence[Tensor]
) -> None:
    """Changes `network`, built for training from `before`, into one of `after`."""
    for transform in after.transforms[len(before.transforms) :]:
        network.eval()
        if isinstance(transform, Narrowing):
            prune_channels(network, before, transform, images)
        elif isinstance(transform, Factorisation):
            factorise_layers(network, transform)
        elif isinstance(transform, Sparsity):
            zero_weights(network, transform.share)
        before = before.transformed(transform)
    # What reaches each norm has changed, and its old statistics would do most of the damage.
    every = torch.cat(list(images))
    update_bn(every.tensor_split(max(1, len(every) // IMAGES_A_BATCH)), network)
