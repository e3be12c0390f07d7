"""Random changes to a whole batch of training images."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms import v2

from convscope.data.augmentation.operations import apply_policy
from convscope.data.augmentation.options import AugmentationOptions
from convscope.data.augmentation.policy import Policy
from convscope.data.dataset import Outline

POLICIES = {
    "randaugment": v2.RandAugment,
    "autoaugment": lambda: v2.AutoAugment(v2.AutoAugmentPolicy.CIFAR10),
}
MID_GREY = 2  # its distance from black, in normalised values
POLICY_GROUP = 8  # images that share one draw of a policy, which costs the same as for one


class Augmentation(AugmentationOptions):
    @classmethod
    def of(cls, options: AugmentationOptions, outline: Outline) -> "Augmentation":
        """The options as they apply to one data set."""
        values = {key: getattr(options, key) for key in cls.model_fields}
        flip = outline.flips if options.flip is None else options.flip
        return cls.model_validate(values | {"flip": flip})

    def pixels(self, images: Tensor) -> Tensor:
        """Changes that work on uint8 images, N × C × H × W."""
        if isinstance(self.policy, Policy):
            random = np.random.default_rng(int(torch.randint(2**62, ())))
            images = apply_policy(self.policy.sub_policies, images, random)
        elif self.policy != "none":
            policy = POLICIES[self.policy]()
            images = torch.cat([policy(group) for group in images.split(POLICY_GROUP)])
        if self.turn:
            images = _turned(images)
        return _shifted(images, self.crop) if self.crop else images

    def blend(self, images: Tensor, random: np.random.Generator) -> tuple[Tensor, float]:
        """Changes that work on normalised images.

        Returns them with the share of each that is its own; the rest is the image before it.
        """
        if self.zoom:
            images = _zoomed(images, self.zoom)
        if self.colour:
            images = _tinted(images, self.colour)
        if self.cutout:
            images = images.masked_fill(_squares(images, self.cutout, len(images)), 0)
        if self.cutmix and (not self.mixup or random.random() < 0.5):
            pasted = _squares(images, math.sqrt(random.beta(self.cutmix, self.cutmix)), 1)
            return torch.where(pasted, images.roll(1, 0), images), 1 - pasted.float().mean().item()
        if self.mixup:
            own = random.beta(self.mixup, self.mixup)
            return images.roll(1, 0).lerp(images, own), own
        return images, 1.0


def _turned(images: Tensor) -> Tensor:
    step = 1 if images.shape[2] == images.shape[3] else 2
    turned = torch.empty_like(images)
    quarters = step * torch.randint(4 // step, (len(images),))
    for count in range(0, 4, step):
        turned[quarters == count] = images[quarters == count].rot90(count, (2, 3))
    return turned


def _shifted(images: Tensor, reach: int) -> Tensor:
    count, _, height, width = images.shape
    reach = min(reach, height - 1, width - 1)
    padded = F.pad(images, (reach,) * 4, mode="reflect").permute(0, 2, 3, 1)
    windows = padded.unfold(1, height, 1).unfold(2, width, 1)
    top, left = torch.randint(2 * reach + 1, (2, count))
    return windows[torch.arange(count), top, left]


def _zoomed(images: Tensor, most: float) -> Tensor:
    """A window of its own for each image, enlarged to the full size."""
    count = len(images)
    scale = 1 - most * (torch.rand(count, 1) * 0.75 + torch.rand(count, 2) * 0.25)
    centre = (1 - scale) * (2 * torch.rand(count, 2) - 1)
    windows = torch.cat([scale.diag_embed(), centre[..., None]], 2).to(images.device)
    grid = F.affine_grid(windows, list(images.shape), align_corners=False)
    return F.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _tinted(images: Tensor, most: float) -> Tensor:
    changes = most * (2 * torch.rand(3, len(images), 1, 1, 1) - 1)
    brightness, contrast, saturation = changes.to(images.device)
    images = images.mean(1, keepdim=True).lerp(images, 1 + saturation)
    mean = images.mean((1, 2, 3), keepdim=True)
    return mean.lerp(images, 1 + contrast) + MID_GREY * brightness


def _squares(images: Tensor, share: float, count: int) -> Tensor:
    """Masks of count × 1 × H × W, each with one square whose centre is anywhere."""
    rows, columns = (
        (torch.arange(side) + 0.5 - side * torch.rand(count, 1)).abs() < side * share / 2
        for side in images.shape[2:]
    )
    return (rows[:, None, :, None] & columns[:, None, None, :]).to(images.device)
