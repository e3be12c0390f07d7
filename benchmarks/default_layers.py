"""Whether library networks are explained at a late layer, and give a map there.

python -m benchmarks.default_layers [FAMILIES]

It takes the smallest network of each torchvision family, and of a seeded sample of timm's families
(by default 30). The weights are random.
"""

import random
import re
import sys
from itertools import groupby

import timm
import torch
from torchvision import models

from benchmarks.targets import Targets
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.explain.heatmaps.methods import LAYER_CAM
from convscope.explain.heatmaps.tasks.classification import ClassExplainer
from convscope.explain.probing.layers import survey_of
from convscope.model import Blueprint, Model

SMALL_FIRST = ("atto", "femto", "pico", "nano", "xxs", "tiny", "_ti", "_t", "b0", "18", "small")


def smallest_of_each_family(names: list[str]) -> list[str]:
    """A family is the letters that its names start with, and a size is guessed from the rest."""

    def size(name: str) -> tuple[int, int]:
        rank = next((i for i, word in enumerate(SMALL_FIRST) if word in name), len(SMALL_FIRST))
        return rank, len(name)

    families = groupby(sorted(names), lambda name: re.split("[^a-z]", name)[0])
    return [min(members, key=size) for _, members in families]


def depth_of_map(name: str) -> float:
    """Returns the share of the modules that come before the default layer, or 0 for no map."""
    model = Model.untrained(Blueprint.of(name, labels=10))
    for weight in model.module.parameters():
        if weight.ndim > 1 and not weight.any():  # some classifiers start at zero
            torch.nn.init.normal_(weight, std=0.02)
    heatmap = ClassExplainer(model, read_image(sample_photos()["cat"])).heatmap(method=LAYER_CAM)
    order = list(survey_of(model).maps)
    usable = heatmap.layer.shows_places and not heatmap.blank
    return order.index(heatmap.layer.name) / len(order) if usable else 0


def main(families: str = "30") -> None:
    torch.manual_seed(0)
    sample = random.Random(0).sample(smallest_of_each_family(timm.list_models()), int(families))
    names = [f"timm:{name}" for name in sample]
    names += [f"torchvision:{name}" for name in smallest_of_each_family(models.list_models(models))]
    targets = Targets()
    for name in names:
        targets.at_least(f"{name}: depth of the map", 100 * depth_of_map(name), 75, "%")
    targets.exit()


if __name__ == "__main__":
    main(*sys.argv[1:])
