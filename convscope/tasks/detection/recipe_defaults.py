"""A detector's recipe, adapted to the data."""

from typing import Any

from convscope.errors import InputError
from convscope.recipe import Recipe
from convscope.tasks.recipe_defaults import COLOUR, ZOOM, Budget, Setting, chosen_options

BUDGET = Budget(12_000, 3, 300)
DEFAULTS = {"batch": 20, "zoom": ZOOM, "colour": COLOUR, "mosaic": 0.5}


def for_detection(recipe: Recipe, setting: Setting) -> Recipe:
    if recipe.transfer == "frozen":
        raise InputError(
            "A detector has no single last layer to train alone. Fine-tune it instead."
        )
    defaults: dict[str, Any] = {"size": min(setting.network_side, setting.size.side)}
    if not recipe.has_budget:
        defaults["epochs"] = setting.size.epochs(BUDGET)
    if recipe.name in ("fast", "fine-tune"):  # a paper's keeps its augmentation
        defaults |= DEFAULTS
    return recipe.changed(**defaults | chosen_options(recipe))
