"""What a user can ask for."""

from typing import Any, Literal

from pydantic import Field

from convscope.errors import InputError, suggestion
from convscope.transforms import Ranking
from convscope.validation import Frozen, located

MOST_CHANNELS, MOST_LOW_RANK, MOST_WEIGHTS = 0.9, 0.9, 0.99
METHODS = ("channels", "max_macs", "max_params", "low_rank", "weights", "distil", "int8")
DEFAULTS: dict[str, Any] = {"channels": 0.4, "int8": True}


class Compression(Frozen):
    """The methods are applied in the order of their fields. A share of 0 leaves one out."""

    format: Literal[1] = 1
    channels: float = Field(default=0, ge=0, le=MOST_CHANNELS)
    max_macs: int | None = Field(default=None, ge=1)  # a budget, in place of `channels`
    max_params: int | None = Field(default=None, ge=1)
    rank_by: Ranking = "magnitude"
    low_rank: float = Field(default=0, ge=0, le=MOST_LOW_RANK)
    weights: float = Field(default=0, ge=0, le=MOST_WEIGHTS)
    epochs: float | None = Field(default=None, ge=0, le=10_000)  # left empty, it suits the data
    distil: bool = False  # the parent teaches during those epochs
    temperature: float = Field(default=4, ge=1, le=100)
    int8: bool = False

    @property
    def has_budget(self) -> bool:
        return self.max_macs is not None or self.max_params is not None

    @property
    def cuts(self) -> bool:
        """Whether it takes trained weights away."""
        return bool(self.channels or self.has_budget or self.low_rank or self.weights)

    @property
    def trains(self) -> bool:
        return (self.cuts or self.distil) and self.epochs != 0


def make_compression(**options: Any) -> Compression:
    """Where no method is named, it prunes channels and converts to INT8."""
    for key in options.keys() - Compression.model_fields.keys():
        nearest = suggestion(key, Compression.model_fields)
        raise InputError(f"Compression has no option `{key}`.{nearest}")
    with located():
        chosen = Compression.model_validate(
            options if options.keys() & set(METHODS) else DEFAULTS | options
        )
    if not (chosen.cuts or chosen.distil or chosen.int8):
        raise InputError("Choose at least one method.")
    if chosen.channels and chosen.has_budget:
        raise InputError("A budget decides how many channels go. Give a share or a budget.")
    if chosen.distil and chosen.epochs == 0:
        raise InputError("Distillation is a way to train, so it needs more than 0 epochs.")
    if chosen.epochs and not chosen.trains:
        raise InputError("INT8 alone does not train. Leave the epochs out, or add a method.")
    return chosen
