"""The values that squeeze-and-excitation gates really take, and what they are worth."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import SqueezeExcitation

from convscope.data.dataset import Split
from convscope.errors import InputError
from convscope.explain.probing.rewiring import afterwards, instead, rewired
from convscope.lessons.bench import Bench
from convscope.lessons.outcome import Figures, Grids, Measure
from convscope.model import Model
from convscope.progress import Progress
from convscope.tasks.classification.metrics import logits_on, score

IMAGES = 500


@dataclass(frozen=True)
class Gating:
    by_class: dict[str, Tensor]  # by layer, the mean gates: classes × channels
    accuracy: float
    frozen_accuracy: float  # with every gate held at its mean


def probe(bench: Bench, progress: Progress) -> Figures:
    split = bench.validation(IMAGES)
    found = bench.each(lambda model: gating(model, split), progress)
    grids = {}
    spreads = {}
    accuracies = {}
    for arm, seeds in found.items():
        by_class = seeds[0].by_class
        shown = bench.experiment.layer or ""
        for layer in dict.fromkeys([next(iter(by_class)), shown or list(by_class)[-1]]):
            if layer not in by_class:
                raise InputError(f"`{arm}` has no SE gate in `{layer}`. Name another layer.")
            gates = 100 * by_class[layer][:, by_class[layer].mean(0).argsort()]
            grids[bench.entry(arm, layer)] = tuple(map(tuple, gates.round().tolist()))
        for layer in by_class:
            ranges = (np.ptp(one.by_class[layer].numpy(), axis=0).mean() for one in seeds)
            spreads[bench.entry(arm, layer)] = tuple(100 * float(one) for one in ranges)
        accuracies[bench.entry(arm, "gates free")] = tuple(100 * s.accuracy for s in seeds)
        accuracies[bench.entry(arm, "gates held")] = tuple(100 * s.frozen_accuracy for s in seeds)
    classes = tuple(bench.data.outline.classes[label] for label in np.unique(split.labels))
    channels = "Channels, from the most closed to the most open"
    return {
        "gates": Grids(x_axis=channels, scale="Gate (%)", rows=classes, grids=grids),
        "gate-spread": Measure(axis="A gate's range over classes", unit="points", values=spreads),
        "gated-accuracy": Measure(
            axis="Validation accuracy", unit="%", values=accuracies, images=len(split.labels)
        ),
    }


def gating(model: Model, split: Split) -> Gating:
    names = [name for name, m in model.module.named_modules() if isinstance(m, SqueezeExcitation)]
    if not names:
        raise InputError(f"`{model.blueprint.name}` has no SE gate to look at. Add an `se` block.")
    seen: dict[str, list[Tensor]] = {f"{name}.scale_activation": [] for name in names}

    def keep(name: str, gates: Tensor) -> Tensor:
        seen[name].append(gates)
        return gates

    def accuracy(detours: dict) -> float:
        network = rewired(model.module, detours)
        return score(logits_on(network, split, model.preprocessing), split).value

    free = accuracy({name: afterwards(partial(keep, name)) for name in seen})
    gates = {name: torch.cat(parts) for name, parts in seen.items()}
    frozen = accuracy({name: instead(one.mean(0, keepdim=True)) for name, one in gates.items()})
    members = [torch.tensor(split.labels == label) for label in np.unique(split.labels)]
    by_class = {
        name.partition(".")[0]: torch.stack([one[rows].mean(0).flatten() for rows in members])
        for name, one in gates.items()
    }
    return Gating(by_class, free, frozen)
