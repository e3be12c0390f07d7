"""What a task knows when it fills in a recipe's defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from convscope.data.dataset import Outline
from convscope.model import Blueprint
from convscope.recipe import Recipe

ZOOM, COLOUR = 0.3, 0.2


class Budget(NamedTuple):
    images: int  # to see in all
    fewest_epochs: int
    most_epochs: int


@dataclass(frozen=True)
class DataSize:
    images: int
    training_images: int
    side: int

    @classmethod
    def of(cls, counts: Mapping[str, int], outline: Outline) -> "DataSize":
        return cls(sum(counts.values()), counts["train"], max(outline.shape[1:]))

    def epochs(self, budget: Budget) -> int:
        wanted = round(budget.images / self.training_images)
        return min(max(wanted, budget.fewest_epochs), budget.most_epochs)


@dataclass(frozen=True)
class Setting:
    """The data that a run learns from, and the network that it starts with."""

    outline: Outline
    size: DataSize
    network_side: int  # that which the network was designed for, or trained at
    trained: Blueprint | None = None  # the network as it got its weights, if it has any
    published: bool = False  # whether those are a library's weights, and not a run's


def chosen_options(recipe: Recipe) -> dict[str, Any]:
    """The options that no default may replace. An empty one counts only in a run's record."""
    given = recipe.given.items()
    return {key: value for key, value in given if value is not None or recipe.is_settled}
