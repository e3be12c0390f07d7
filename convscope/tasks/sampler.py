"""The order in which training images are shown."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np
import torch

from convscope.data.augmentation.batch import Augmentation
from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing

BatchT = TypeVar("BatchT")


class Sampler(ABC, Generic[BatchT]):
    """A step's batch depends only on the seed and the step, so a run resumes exactly."""

    def __init__(
        self,
        split: Split,
        preprocessing: Preprocessing,
        augmentation: Augmentation,
        size: int,
        seed: int,
        device: torch.device,
        capacity: int = 0,  # bytes of images that may stay on the device
    ) -> None:
        self.split = split
        self.preprocessing = preprocessing
        self.augmentation = augmentation
        self.size = size
        self.seed = seed
        self.device = device
        self.capacity = capacity
        self.per_epoch = len(split) // size
        self._mirrored = np.random.default_rng(seed).random(len(split)) < 0.5
        self._order = (-1, np.empty(0, int))

    def rows_at(self, step: int) -> np.ndarray:
        epoch, position = divmod(step, self.per_epoch)
        if self._order[0] != epoch:
            self._order = (
                epoch,
                np.random.default_rng([self.seed, epoch]).permutation(len(self.split)),
            )
        return self._order[1][position * self.size :][: self.size]

    def mirrored_at(self, step: int) -> np.ndarray:
        """Alternating shows both sides of every image in two epochs, which chance does not."""
        chosen = self._mirrored[self.rows_at(step)] ^ bool(step // self.per_epoch % 2)
        return chosen & bool(self.augmentation.flip)

    @abstractmethod
    def at(self, step: int, sides: tuple[int, int]) -> BatchT: ...
