"""Fills in the options that the user left alone, to suit the data and the starting point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from convscope.data.dataset import Outline
from convscope.training.recipe import PRESETS, Recipe, make_recipe

SMALL_DATA = 5000  # images in all splits; from here on, training from scratch is as the preset says
SMALL_SIDE = 64  # few photos cannot teach a new network fine detail, and it would cost minutes
ZOOM, COLOUR = 0.3, 0.2
LIGHT_MACS = 10**8  # below this, fine-tuning can afford the budget of training from scratch
# The images to see in all, and the fewest and most epochs.
BUDGETS = {"scratch": (30_000, 3, 100), "fine-tune": (10_000, 2, 10), "frozen": (60_000, 5, 60)}
# Weights that no batch normalisation follows, as in transformers, need far smaller steps.
RATE_WITHOUT_BATCH_NORM = 4e-4


@dataclass(frozen=True)
class Amount:
    """How much data there is."""

    images: int
    training_images: int
    side: int

    @classmethod
    def of(cls, counts: Mapping[str, int], outline: Outline) -> "Amount":
        return cls(sum(counts.values()), counts["train"], max(outline.shape[1:]))

    def epochs(self, way: str) -> int:
        images, fewest, most = BUDGETS[way]
        return min(max(round(images / self.training_images), fewest), most)


def for_scratch(recipe: Recipe, amount: Amount, own_side: int) -> Recipe:
    """`own_side` is the side that the networks were designed for."""
    defaults: dict[str, Any] = {}
    if amount.images < SMALL_DATA:
        if amount.side > (side := max(SMALL_SIDE, own_side)):
            defaults["size"] = side
        if not recipe.has_budget:
            defaults["epochs"] = max(recipe.epochs, amount.epochs("scratch"))
        if not recipe.has_budget and recipe.name == "fast":  # a paper's keeps its augmentation
            defaults |= {"zoom": ZOOM, "colour": COLOUR}
    return _settled(make_recipe(recipe, **defaults | _chosen(recipe)))


def for_transfer(recipe: Recipe, amount: Amount, side: int, macs: int, batch_norm: bool) -> Recipe:
    """The default recipe gives way to a preset for transfer. Others, such as `sgd`, stay."""
    way = "frozen" if recipe.transfer == "frozen" else "fine-tune"
    chosen = {k: v for k, v in _chosen(recipe).items() if k not in ("name", "transfer")}
    light = way == "fine-tune" and macs < LIGHT_MACS
    defaults: dict[str, Any] = {"size": side, "transfer": way}
    if not recipe.has_budget:
        defaults["epochs"] = amount.epochs("scratch" if light else way)
    if recipe.name not in ("fast", "fine-tune", "frozen"):
        return _settled(make_recipe(recipe, **defaults | chosen))
    if not recipe.is_settled:
        preset = PRESETS[recipe.name][1].model_dump(exclude_unset=True).items()
        chosen = {key: value for key, value in chosen.items() if (key, value) not in preset}
    if way == "fine-tune" and amount.images < SMALL_DATA:
        defaults["zoom"] = ZOOM
    if way == "fine-tune" and not batch_norm and "optimiser" not in chosen:
        defaults["rate"] = RATE_WITHOUT_BATCH_NORM
    return _settled(make_recipe(way, **defaults | chosen))


def _chosen(recipe: Recipe) -> dict[str, Any]:
    """An option that is left empty is not a choice, except in a run's record."""
    return recipe.model_dump(exclude_unset=True, exclude_none=not recipe.is_settled)


def _settled(recipe: Recipe) -> Recipe:
    return Recipe.model_validate(recipe.model_dump())
