"""Fills in the options that the user left alone, to suit the data and the starting point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from convscope.data.dataset import Outline
from convscope.errors import InputError
from convscope.training.recipe import PRESETS, Recipe, make_recipe

SMALL_DATA = 5000  # images in all splits; from here on, training from scratch is as the preset says
TINY_DATA = 1000  # below this, fine-tuning needs more augmentation and more care
SMALL_SIDE = 64  # few photos cannot teach a new network fine detail, and it would cost minutes
ZOOM, COLOUR, SIDE_A_SHIFT = 0.3, 0.2, 16
# The images to see in all, and the fewest and most epochs.
BUDGETS = {
    "scratch": (30_000, 3, 100),
    "fine-tune": (17_000, 1, 8),
    "frozen": (60_000, 5, 60),
    "detection": (12_000, 3, 300),
}
DETECTION: dict[str, Any] = {"batch": 20, "zoom": ZOOM, "colour": COLOUR, "mosaic": 0.5}
NOT_WITH_BOXES = ("mixup", "cutmix", "policy", "loss")
BRISK: dict[str, Any] = {"rate": 5e-3}
# New statistics change a large network's features, and few steps cannot make up for that.
GENTLE: dict[str, Any] = {"rate": 1e-3, "keep_statistics": True}
GENTLE_WITHOUT_BATCH_NORM: dict[str, Any] = {"rate": 3e-4}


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


def for_detection(recipe: Recipe, amount: Amount, side: int) -> Recipe:
    """`side` is the one that the networks were designed for, or trained at."""
    if recipe.transfer == "frozen":
        raise InputError(
            "A detector has no single last layer to train alone. Fine-tune it instead."
        )
    for option in NOT_WITH_BOXES:
        if getattr(recipe, option) != getattr(Recipe(), option):
            raise InputError(
                f"A detector cannot be trained with the recipe's `{option}`. Leave it out, or "
                "choose the recipe `fast` or `pdnet`."
            )
    defaults: dict[str, Any] = {"size": min(side, amount.side)}
    if not recipe.has_budget:
        defaults["epochs"] = amount.epochs("detection")
    if recipe.name in ("fast", "fine-tune"):  # a paper's keeps its augmentation
        defaults |= DETECTION
    return _settled(make_recipe(recipe, **defaults | _chosen(recipe)))


def for_transfer(
    recipe: Recipe, amount: Amount, side: int, light: bool, batch_norm: bool
) -> Recipe:
    """The default recipe gives way to a preset for transfer. Others, such as `sgd`, stay.

    A `light` network can afford as many steps as training from scratch, and needs them.
    """
    way = "frozen" if recipe.transfer == "frozen" else "fine-tune"
    chosen = {k: v for k, v in _chosen(recipe).items() if k not in ("name", "transfer")}
    defaults: dict[str, Any] = {"size": side, "transfer": way}
    if not recipe.has_budget:
        defaults["epochs"] = amount.epochs("scratch" if light and way == "fine-tune" else way)
    if recipe.name not in ("fast", "fine-tune", "frozen"):
        return _settled(make_recipe(recipe, **defaults | chosen))
    if not recipe.is_settled:
        preset = PRESETS[recipe.name][1].model_dump(exclude_unset=True).items()
        chosen = {key: value for key, value in chosen.items() if (key, value) not in preset}
    if way == "fine-tune":
        tiny = amount.images < TINY_DATA
        defaults |= {"zoom": ZOOM} if tiny else {"crop": amount.side // SIDE_A_SHIFT}
        if chosen.get("optimiser", "adamw") == "adamw":
            with_norm = GENTLE if tiny and not light else BRISK
            defaults |= with_norm if batch_norm else GENTLE_WITHOUT_BATCH_NORM
    return _settled(make_recipe(way, **defaults | chosen))


def _chosen(recipe: Recipe) -> dict[str, Any]:
    """An option that is left empty is not a choice, except in a run's record."""
    return recipe.model_dump(exclude_unset=True, exclude_none=not recipe.is_settled)


def _settled(recipe: Recipe) -> Recipe:
    return Recipe.model_validate(recipe.model_dump())
