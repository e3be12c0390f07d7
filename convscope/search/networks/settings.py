"""What a search is asked to do. It is kept as its run's `settings`."""

from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from convscope.architecture import Architecture
from convscope.recipe import Recipe
from convscope.search.networks.marks import Mark
from convscope.search.networks.space import Picks, Space
from convscope.validation import Frozen

Method = Literal["greedy", "bayesian", "random", "grid"]
DEFAULT_TRIALS, MOST_TRIALS = 12, 500


class Options(Frozen):
    """The user's choices, beside the network, the data and the recipe."""

    method: Method = "bayesian"
    trials: int | None = Field(default=None, ge=1, le=MOST_TRIALS)  # that train; rejects are free
    seconds: float | None = Field(default=None, gt=0, le=10**7)
    epochs: float | None = Field(default=None, gt=0, le=10_000)  # of one trial
    max_macs: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_params: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_latency: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # in ms
    fill: bool = False  # scales each candidate's widths until it just meets `max_macs`
    early_stopping: bool = True
    tolerance: float = Field(default=0.05, ge=0, lt=1)  # the accuracy that greedy gives up
    seed: int = Field(default=0, ge=0, le=10**9)

    @property
    def most_trials(self) -> int:
        """A greedy search ends by itself, and a budget of time ends any."""
        unbounded = self.seconds or self.method == "greedy"
        return self.trials or (MOST_TRIALS if unbounded else DEFAULT_TRIALS)


class Settings(Frozen):
    format: Literal[1] = 1
    options: Options
    network: dict[str, Any]
    marks: tuple[Mark, ...]
    start: Picks  # the network as it is, or else a candidate that is within the limits
    full_recipe: Recipe  # for training a trial properly

    @cached_property
    def space(self) -> Space:
        return Space(Architecture.from_stored(self.network), self.marks)
