"""The head that turns features into one score a class."""

import math
from typing import Literal

from torch import nn

from convscope.blocks.catalogue import Family, register
from convscope.blocks.options import Help


class Classifier(nn.Sequential):
    def __init__(
        self,
        in_shape: tuple[int, ...],
        classes: int,
        pooling: Literal["average", "max", "none"] = "average",
        dropout: float = 0.0,
        class_maps: bool = False,
    ) -> None:
        super().__init__()
        pools = pooling != "none" and len(in_shape) == 3
        if class_maps:
            if not pools:
                raise ValueError(f"class maps need maps and pooling, which is `{pooling}` here")
            self.dropout = nn.Dropout(dropout)
            self.maps = nn.Sequential(nn.Conv2d(in_shape[0], classes, 1), nn.ReLU())
        if pools:
            self.pool = nn.AdaptiveAvgPool2d(1) if pooling == "average" else nn.AdaptiveMaxPool2d(1)
        self.flatten = nn.Flatten()
        if class_maps:
            return
        if dropout:
            self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(in_shape[0] if pools else math.prod(in_shape), classes)


register(
    Classifier,
    "classifier",
    "Classifier",
    Family.WIRING,
    "Pools each map to one number, and scores every class with a linear layer.",
    options={
        "pooling": Help(
            "How a map becomes one number. With none, every pixel is an input."
        ).unused_if(lambda given: len(given["in_shape"]) == 1, "on a flat vector"),
        "class_maps": Help("Scores every pixel first and pools after, as NIN and SqueezeNet do."),
    },
    flat=True,
)
