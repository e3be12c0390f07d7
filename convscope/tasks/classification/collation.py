"""Training batches, cut from images that stay in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms.v2.functional import rgb_to_grayscale

from convscope.tasks.sampler import Sampler


@dataclass(frozen=True)
class Batch:
    """Each image is `own` parts of class `labels`, and for the rest of class `others`."""

    images: Tensor
    labels: Tensor
    others: Tensor
    own: float = 1.0

    def __len__(self) -> int:
        return len(self.labels)

    def shards(self, count: int) -> list["Batch"]:
        parts = (tensor.tensor_split(count) for tensor in (self.images, self.labels, self.others))
        return [Batch(a, b, c, self.own) for a, b, c in zip(*parts, strict=True)]


class Batches(Sampler[Batch]):
    @cached_property
    def _on_device(self) -> Tensor | None:
        if self.split.images.nbytes > self.capacity:
            return None
        return torch.tensor(self.split.images, device=self.device)

    def at(self, step: int, sides: tuple[int, int]) -> Batch:
        epoch, position = divmod(step, self.per_epoch)
        picked = self.rows_at(step)
        if self._on_device is None:
            pixels = torch.from_numpy(self.split.images[picked]).to(self.device)
        else:
            pixels = self._on_device[torch.from_numpy(picked)]
        pixels = resized(self.augmentation.pixels(pixels.permute(0, 3, 1, 2)), sides)
        if pixels.shape[1] > self.preprocessing.shape[0]:  # an added network may take only grey
            pixels = rgb_to_grayscale(pixels)
        if self.augmentation.flip:
            mirrored = torch.from_numpy(np.flatnonzero(self.mirrored_at(step)))
            pixels[mirrored] = pixels[mirrored].flip(3)
        random = np.random.default_rng([self.seed, epoch, position])
        images, own = self.augmentation.blend(self.preprocessing.normalise(pixels), random)
        labels = torch.from_numpy(self.split.labels[picked]).to(self.device)
        return Batch(
            images.contiguous(memory_format=torch.channels_last), labels, labels.roll(1), own
        )


def resized(pixels: Tensor, sides: tuple[int, int]) -> Tensor:
    if pixels.shape[2:] == sides:
        return pixels
    # The CPU has a fast kernel for bytes; other devices resize only floats.
    values = pixels if pixels.device.type == "cpu" else pixels.float()
    return F.interpolate(values, sides, mode="bilinear", antialias=True)
