"""Where a run's first weights come from, and what follows from that for its recipe."""

import safetensors.torch
import torch
from torch import Tensor, nn

from convscope.analysis.summary import summarise
from convscope.data.dataset import Outline
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.tasks.classification.features import linear_head
from convscope.training.adaptation import Amount, for_transfer
from convscope.training.recipe import Recipe
from convscope.training.structure import takes_size

# ImageNet networks shrink an image 32 times, so small images are enlarged for them.
# Frozen layers cannot adapt to small images, and are cheap enough for larger ones.
ENLARGEMENT, FROZEN_ENLARGEMENT, SMALLEST_SIDE, SIDE_STEP = 1.5, 2, 64, 32
LIGHT_MACS = 10**8


def transfer_recipe(
    recipe: Recipe, trained: Blueprint, outline: Outline, amount: Amount, is_run: bool
) -> Recipe:
    """`trained` is the network as it was when it got its weights."""
    trained.require_trainable()
    side = max(trained.shape[1:])
    if not is_run:
        factor = FROZEN_ENLARGEMENT if recipe.transfer == "frozen" else ENLARGEMENT
        wanted = max(SMALLEST_SIDE, SIDE_STEP * round(factor * amount.side / SIDE_STEP))
        if wanted < side and takes_size(trained.skeleton(), trained, (wanted, wanted)):
            side = wanted
    blueprint = trained.refitted(outline, recipe.size or side)
    require_size(blueprint)
    blueprint.require_classifier()
    skeleton = blueprint.skeleton()
    if recipe.transfer == "frozen" and learnable_head(skeleton, blueprint) is None:
        raise InputError(
            f"`{blueprint.name}` does not end in one linear layer, so its features cannot be "
            "frozen. Fine-tune it instead."
        )
    batch_norm = any(isinstance(module, nn.BatchNorm2d) for module in skeleton.modules())
    light = not isinstance(trained.source, str) and summarise(blueprint).macs < LIGHT_MACS
    return for_transfer(recipe, amount, side, light, batch_norm)


def require_size(blueprint: Blueprint) -> None:
    if isinstance(source := blueprint.source, str):
        sides = blueprint.shape[1:]
        if not takes_size(blueprint.skeleton(), blueprint, sides):
            raise InputError(
                f"`{source}` cannot take images of {sides[0]}×{sides[1]}. Leave the size empty, "
                f"or set it to {Blueprint.of(source).shape[1]}."
            )


def learnable_head(network: nn.Module, blueprint: Blueprint) -> nn.Linear | None:
    head = linear_head(network, blueprint.shape)
    return head if head is not None and head.bias is not None else None


def inherited_weights(parent: Blueprint, weights: bytes, child: Blueprint) -> bytes:
    """The parent's weights that suit the child: all but the head's, if the classes differ."""
    saved, shapes = safetensors.torch.load(weights), _shapes(child)
    wider = _shapes(child.resized(child.shape, len(child.labels) + 1))
    kept = {}
    for key in shapes.keys() & saved.keys():
        if parent.labels == child.labels or shapes[key] == wider[key]:
            kept[key] = _recoloured(saved[key], parent.shape[0], shapes[key], child.shape[0])
            if kept[key].shape != shapes[key]:
                raise InputError(
                    f"The weights of `{parent.name}` at `{key}` depend on the images' size or "
                    "colours, so they do not fit. Leave the size empty, or train it from scratch."
                )
    return safetensors.torch.save(kept)


def _shapes(blueprint: Blueprint) -> dict[str, torch.Size]:
    state = blueprint.skeleton(training=True).state_dict()
    return {key: value.shape for key, value in state.items()}


def _recoloured(weight: Tensor, before: int, shape: torch.Size, after: int) -> Tensor:
    """A first convolution for grey images as one for colour, or the other way round. It answers
    a grey image as it did."""
    if before == after or weight.dim() != 4 or (weight.shape[1], shape[1]) != (before, after):
        return weight
    return weight.sum(1, keepdim=True).repeat(1, after, 1, 1) / after
