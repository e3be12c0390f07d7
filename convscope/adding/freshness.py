"""Tells a module that has just been built from one that has learned, by its weights."""

from torch import Tensor, nn

BOUND_SLACK = 1.001  # for rounding


def is_fresh(network: nn.Module) -> bool:
    """Whether every layer is as initialisation leaves it, and could be initialised again.

    Training soon makes a normalisation's scales and a layer's biases differ from each other, and
    takes some weights past the bound of PyTorch's default initialisation.
    """
    layers = [layer for layer in network.modules() if list(layer.parameters(recurse=False))]
    if not layers or not all(hasattr(layer, "reset_parameters") for layer in layers):
        return False
    has_norms = any(_is_norm(layer) for layer in layers)
    return all(_is_fresh(layer, has_norms) for layer in layers)


def _is_fresh(layer: nn.Module, has_norms: bool) -> bool:
    """A layer with weights of its owner's choice and no bias shows nothing, so the norms decide."""
    weight, *biases = layer.parameters(recurse=False)
    if _is_norm(layer):
        return all(map(_is_constant, (weight, *biases)))
    if weight.abs().max() <= BOUND_SLACK * weight[0].numel() ** -0.5:
        return True
    return all(map(_is_constant, biases)) if biases else has_norms


def _is_norm(layer: nn.Module) -> bool:
    return "Norm" in type(layer).__name__


def _is_constant(values: Tensor) -> bool:
    return bool(values.min() == values.max())
