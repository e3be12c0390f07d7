"""A classifier's recipe, adapted to the data and to the weights that it starts from."""

from typing import Any

from torch import nn

from convscope.analysis.calls import takes_size
from convscope.analysis.summary import summarise
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.recipe import PRESETS, Recipe
from convscope.tasks.classification.features import learnable_head
from convscope.tasks.recipe_defaults import COLOUR, ZOOM, Budget, Setting, chosen_options

SMALL_DATA = 5000  # images in all splits; from here on, training from scratch is as the preset says
TINY_DATA = 1000  # below this, fine-tuning needs more augmentation and more care
SMALL_SIDE = 64  # few photos cannot teach a new network fine detail, and it would cost minutes
SHIFT_DIVISOR = 16  # fine-tuning shifts images by up to this fraction of their side
LIGHT_MACS = 10**8  # below this, a network can afford as many steps as training from scratch
SCRATCH = Budget(30_000, 3, 100)
FINE_TUNE = Budget(17_000, 1, 8)
FROZEN = Budget(60_000, 5, 60)
# ImageNet networks shrink an image 32 times, so small images are enlarged for them.
# Frozen layers cannot adapt to small images, and are cheap enough for larger ones.
ENLARGEMENT, FROZEN_ENLARGEMENT = 1.5, 2
SIDE_STEP = 32
BRISK = {"rate": 5e-3}
# New statistics change a large network's features, and few steps cannot make up for that.
GENTLE = {"rate": 1e-3, "keep_statistics": True}
GENTLE_WITHOUT_BATCH_NORM = {"rate": 3e-4}


def for_scratch(recipe: Recipe, setting: Setting) -> Recipe:
    defaults: dict[str, Any] = {}
    if setting.size.images < SMALL_DATA:
        side = max(SMALL_SIDE, setting.network_side)
        if setting.size.side > side:
            defaults["size"] = side
        if not recipe.has_budget:
            defaults["epochs"] = max(recipe.epochs, setting.size.epochs(SCRATCH))
        if not recipe.has_budget and recipe.name == "fast":  # a paper's keeps its augmentation
            defaults |= {"zoom": ZOOM, "colour": COLOUR}
    return recipe.changed(**defaults | chosen_options(recipe))


def for_transfer(recipe: Recipe, setting: Setting, trained: Blueprint) -> Recipe:
    """The default recipe gives way to a preset for transfer. Others, such as `sgd`, stay."""
    frozen = recipe.transfer == "frozen"
    way = "frozen" if frozen else "fine-tune"
    side = _transfer_side(setting, trained, frozen)
    fitted = trained.refitted(setting.outline, recipe.size or side)
    if frozen and learnable_head(fitted) is None:
        raise InputError(
            f"`{fitted.name}` does not end in one linear layer, so its features cannot be "
            "frozen. Fine-tune it instead."
        )
    light = not fitted.source.has_weights and summarise(fitted).macs < LIGHT_MACS
    defaults: dict[str, Any] = {"size": side, "transfer": way}
    if not recipe.has_budget:
        budget = FROZEN if frozen else SCRATCH if light else FINE_TUNE
        defaults["epochs"] = setting.size.epochs(budget)
    chosen = {k: v for k, v in chosen_options(recipe).items() if k not in ("name", "transfer")}
    if recipe.name not in ("fast", "fine-tune", "frozen"):
        return recipe.changed(**defaults | chosen)
    if not recipe.is_settled:
        preset = PRESETS[recipe.name][1].given.items()
        chosen = {k: v for k, v in chosen.items() if (k, v) not in preset or k in recipe.fixed}
    if not frozen:
        tiny = setting.size.images < TINY_DATA
        defaults |= {"zoom": ZOOM} if tiny else {"crop": setting.size.side // SHIFT_DIVISOR}
        if chosen.get("optimiser", "adamw") == "adamw":
            with_norm = GENTLE if tiny and not light else BRISK
            defaults |= with_norm if _has_batch_norm(fitted) else GENTLE_WITHOUT_BATCH_NORM
    return PRESETS[way][1].changed(**defaults | chosen)


def _transfer_side(setting: Setting, trained: Blueprint, frozen: bool) -> int:
    """A run keeps its size. Published weights get smaller images, if they take them."""
    if setting.published:
        enlarged = (FROZEN_ENLARGEMENT if frozen else ENLARGEMENT) * setting.size.side
        side = max(SMALL_SIDE, SIDE_STEP * round(enlarged / SIDE_STEP))
        if side < setting.network_side and takes_size(trained.skeleton(), trained, (side, side)):
            return side
    return setting.network_side


def _has_batch_norm(blueprint: Blueprint) -> bool:
    return any(isinstance(module, nn.BatchNorm2d) for module in blueprint.skeleton().modules())
