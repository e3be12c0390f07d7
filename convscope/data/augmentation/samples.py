"""A policy's work on a few images, to look at."""

import numpy as np
import torch
from PIL import Image

from convscope.data.augmentation.operations import apply_policy
from convscope.data.augmentation.policy import Policy
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import pixels_of, read_image
from convscope.data.preprocessing import to_image

PHOTO_SHAPE = (3, 96, 96)
GAP = 4


def photo_samples(count: int) -> np.ndarray:
    """The photos that ship, in turn: N × H × W × C."""
    photos = [pixels_of(read_image(path), PHOTO_SHAPE) for path in sample_photos().values()]
    return np.stack([photos[number % len(photos)] for number in range(count)])


def under_each_sub_policy(policy: Policy, images: np.ndarray, seed: int = 0) -> list[np.ndarray]:
    """The images as each sub-policy leaves them. As in training, each has its own luck."""
    random = np.random.default_rng(seed)
    batch = torch.tensor(images).permute(0, 3, 1, 2)
    changed = (apply_policy([pair], batch, random) for pair in policy.sub_policies)
    return [row.permute(0, 2, 3, 1).numpy() for row in changed]


def sample_sheet(policy: Policy, images: np.ndarray) -> Image.Image:
    """The originals, and under them a row for each sub-policy."""
    rows = np.stack([images, *under_each_sub_policy(policy, images)])
    spaced = np.pad(rows, ((0, 0), (0, 0), (0, GAP), (0, GAP), (0, 0)), constant_values=255)
    return to_image(np.vstack([np.hstack(list(row)) for row in spaced])[:-GAP, :-GAP])
