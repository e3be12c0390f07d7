"""The settings of augmentation, apart from the work, which needs PyTorch."""

from typing import Literal

from pydantic import Field

from convscope.validation import Frozen


class AugmentationOptions(Frozen):
    flip: bool | None = Field(None, description="Mirrors images. Left empty: all but digits.")
    crop: int = Field(0, ge=0, le=64, description="Shifts images by up to this many pixels.")
    cutout: float = Field(0, ge=0, le=1, description="Blanks a square of this share of the side.")
    mixup: float = Field(0, ge=0, le=10, description="Blends pairs of images; the Beta's alpha.")
    cutmix: float = Field(0, ge=0, le=10, description="Pastes part of another; the Beta's alpha.")
    policy: Literal["none", "randaugment", "autoaugment"] = Field(
        "none", description="A published policy of colour and geometry changes."
    )
