"""What the network predicts when part of the image is hidden."""

import math
from collections.abc import Sequence

from torch import Tensor

from convscope.explain.heatmaps.explainer import Explainer


def probabilities_without(explainer: Explainer, box: Sequence[float]) -> Tensor:
    """`box` is left, top, right and bottom, from 0 to 1. It is filled with the mean colour."""
    left, top, right, bottom = (min(1, max(0, edge)) for edge in box)
    hidden = explainer.input.clone()
    height, width = hidden.shape[2:]
    rows = slice(math.floor(top * height), math.ceil(bottom * height))
    hidden[..., rows, math.floor(left * width) : math.ceil(right * width)] = 0
    return explainer.model.logits(hidden)[0].softmax(0)
