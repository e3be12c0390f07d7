"""The 16 operations of a searched policy, on uint8 images of N × C × H × W.

Their ranges are AutoAugment's. Images that get the same change in one batch share its direction
or place, since an operation costs about as much for one image as for a dozen.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as TF

from convscope.data.augmentation.policy import STRONGEST, OperationName, SubPolicy

GREY = 128
SHEAR = 0.3
DEGREES = 30
ENHANCEMENT = 0.9
PAIRING = 0.4
FEWEST_BITS = 4
SHIFT, CUTOUT = 150 / 331, 60 / 331  # shares of the side


@dataclass(frozen=True)
class Draw:
    """What one use of an operation needs beside its images."""

    level: float  # from 0 to 1
    random: np.random.Generator
    batch: Tensor

    def either_way(self, most: float) -> float:
        return most * self.level * (1 if self.random.random() < 0.5 else -1)

    def shear(self) -> float:
        return math.degrees(math.atan(self.either_way(SHEAR)))

    def factor(self) -> float:
        return 1 + self.either_way(ENHANCEMENT)


def _moved(images: Tensor, **movement: Any) -> Tensor:
    still = {"angle": 0.0, "translate": [0, 0], "scale": 1.0, "shear": [0.0, 0.0]}
    return TF.affine(
        images, **still | movement, interpolation=InterpolationMode.NEAREST, fill=[GREY]
    )


def _cut_out(images: Tensor, draw: Draw) -> Tensor:
    height, width = (round(side * CUTOUT * draw.level) for side in images.shape[2:])
    top, left = draw.random.integers([images.shape[2] - height + 1, images.shape[3] - width + 1])
    return TF.erase(images, int(top), int(left), height, width, images.new_tensor(GREY))


def _paired(images: Tensor, draw: Draw) -> Tensor:
    others = draw.batch[torch.from_numpy(draw.random.integers(len(draw.batch), size=len(images)))]
    return images.float().lerp(others.float(), PAIRING * draw.level).round().byte()


OPERATIONS: dict[OperationName, Callable[[Tensor, Draw], Tensor]] = {
    "shear-x": lambda x, draw: _moved(x, shear=[draw.shear(), 0.0]),
    "shear-y": lambda x, draw: _moved(x, shear=[0.0, draw.shear()]),
    "translate-x": lambda x, draw: _moved(x, translate=[draw.either_way(SHIFT * x.shape[3]), 0]),
    "translate-y": lambda x, draw: _moved(x, translate=[0, draw.either_way(SHIFT * x.shape[2])]),
    "rotate": lambda x, draw: _moved(x, angle=draw.either_way(DEGREES)),
    "auto-contrast": lambda x, _: TF.autocontrast(x),
    "invert": lambda x, _: TF.invert(x),
    "equalise": lambda x, _: TF.equalize(x),
    "solarise": lambda x, draw: TF.solarize(x, 255 * (1 - draw.level)) if draw.level else x,
    "posterise": lambda x, draw: TF.posterize(x, 8 - round((8 - FEWEST_BITS) * draw.level)),
    "contrast": lambda x, draw: TF.adjust_contrast(x, draw.factor()),
    "colour": lambda x, draw: TF.adjust_saturation(x, draw.factor()),
    "brightness": lambda x, draw: TF.adjust_brightness(x, draw.factor()),
    "sharpness": lambda x, draw: TF.adjust_sharpness(x, draw.factor()),
    "cutout": _cut_out,
    "sample-pairing": _paired,
}


def apply_policy(
    sub_policies: Sequence[SubPolicy], images: Tensor, random: np.random.Generator
) -> Tensor:
    changed = images.clone()
    chosen = random.integers(len(sub_policies), size=len(images))
    for number, pair in enumerate(sub_policies):
        rows = np.flatnonzero(chosen == number)
        for change in pair:
            hit = torch.from_numpy(rows[random.random(len(rows)) < change.probability])
            if len(hit):
                draw = Draw(change.magnitude / STRONGEST, random, images)
                changed[hit] = OPERATIONS[change.operation](changed[hit].contiguous(), draw)
    return changed
