"""The weights that a run inherits from its parent."""

import safetensors.torch
import torch
from torch import Tensor

from convscope.errors import InputError
from convscope.model import Blueprint


def inherited_weights(parent: Blueprint, weights: bytes, child: Blueprint) -> bytes:
    """The parent's weights that suit the child: all but the head's, if the classes differ."""
    saved = safetensors.torch.load(weights)
    shapes = _shapes(child)
    head = set() if parent.labels == child.labels else _head_keys(child, shapes)
    kept = {}
    for key in shapes.keys() & saved.keys() - head:
        kept[key] = _recoloured(saved[key], parent.shape[0], shapes[key], child.shape[0])
        if kept[key].shape != shapes[key]:
            raise InputError(
                f"The weights of `{parent.name}` at `{key}` depend on the images' size or "
                "colours, so they do not fit. Leave the size empty, or train it from scratch."
            )
    return safetensors.torch.save(kept)


def _head_keys(blueprint: Blueprint, shapes: dict[str, torch.Size]) -> set[str]:
    """The tensors that depend on the number of classes. There are none if that cannot change."""
    try:
        wider = _shapes(blueprint.resized(blueprint.shape, len(blueprint.labels) + 1))
    except InputError:
        return set()
    return {key for key in shapes if shapes[key] != wider[key]}


def _shapes(blueprint: Blueprint) -> dict[str, torch.Size]:
    state = blueprint.skeleton(training=True).state_dict()
    return {key: value.shape for key, value in state.items()}


def _recoloured(weight: Tensor, before: int, shape: torch.Size, after: int) -> Tensor:
    """A first convolution for grey images as one for colour, or the other way round. It answers
    a grey image as it did."""
    if before == after or weight.dim() != 4 or (weight.shape[1], shape[1]) != (before, after):
        return weight
    return weight.sum(1, keepdim=True).repeat(1, after, 1, 1) / after
