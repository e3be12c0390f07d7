"""The settings of augmentation, apart from the work, which needs PyTorch."""

from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from convscope.data.augmentation.policy import Policy, shipped_policies
from convscope.errors import InputError, suggestion
from convscope.validation import Frozen, located

Published = Literal["none", "randaugment", "autoaugment"]
PUBLISHED: tuple[str, ...] = get_args(Published)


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
    mosaic: float = Field(
        default=0, ge=0, le=1, description="For detectors: the share of images made from four."
    )
    policy: Published | Policy = Field(
        default="none",
        description="A policy of colour and geometry changes: a published one, or a searched one.",
    )

    @field_validator("policy", mode="before")
    @classmethod
    def _whole_policy(cls, value: Any) -> Any:
        """A searched policy is held whole, so that a run does not depend on where it was kept."""
        if not isinstance(value, str):
            with located():
                return Policy.model_validate(value)
        known = {**{name: name for name in PUBLISHED}, **shipped_policies()}
        if value not in known:
            raise InputError(f"There is no policy `{value}`.{suggestion(value, known)}")
        return known[value]
