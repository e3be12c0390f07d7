"""The settings of augmentation, apart from the work, which needs PyTorch."""

from typing import Literal

from pydantic import Field

from convscope.validation import Frozen


class AugmentationOptions(Frozen):
    flip: bool | None = Field(
        default=None, description="Mirrors images. Left empty: all but digits."
    )
    turn: bool = Field(
        default=False, description="Turns images upside down and, if square, on their side."
    )
    crop: int = Field(
        default=0, ge=0, le=64, description="Shifts images by up to this many pixels."
    )
    zoom: float = Field(
        default=0, ge=0, le=0.9, description="Crops away up to this share of each side."
    )
    colour: float = Field(
        default=0,
        ge=0,
        le=1,
        description="Varies brightness, contrast and saturation by this share.",
    )
    cutout: float = Field(
        default=0, ge=0, le=1, description="Blanks a square of this share of the side."
    )
    mixup: float = Field(
        default=0, ge=0, le=10, description="Blends pairs of images; the Beta's alpha."
    )
    cutmix: float = Field(
        default=0, ge=0, le=10, description="Pastes part of another; the Beta's alpha."
    )
    policy: Literal["none", "randaugment", "autoaugment"] = Field(
        default="none", description="A published policy of colour and geometry changes."
    )
