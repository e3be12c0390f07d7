"""Finds images whose label is likely to be wrong.

A network that trains for long learns wrong labels by heart, in its last layers. So its own answers
are not used. A linear probe on an earlier layer predicts each image from all the others' labels.
"""

import copy
import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convscope.data.dataset import Split
from convscope.model import Model
from convscope.progress import Progress
from convscope.tasks.classification.metrics import logits_on
from convscope.tasks.classification.review import hashed
from convscope.tasks.inference import Suspect, batches_of

DEPTH = 0.75  # of the probed layer, as a share of the network's
DIMENSIONS = 1024
FINEST_GRID = 4
RIDGE = 1.0  # for features of length one
LEAST_MARGIN = 0.2


def label_errors(model: Model, split: Split, progress: Progress) -> list[Suspect]:
    """The images for which the probe prefers another class to their label, by that margin."""
    classes, labels = np.unique(split.labels, return_inverse=True)
    support = leave_one_out(_features(model, split, progress), torch.from_numpy(labels)).numpy()
    margins = support.max(1) - support[np.arange(len(split)), labels]
    suspects = []
    for row in np.argsort(-margins, kind="stable")[: np.sum(margins > LEAST_MARGIN)].tolist():
        label = model.labels[split.labels[row]]
        other = model.labels[classes[support[row].argmax()]]
        reason = f"labelled {label}, looks like {other}"
        suspects.append(Suspect(row, min(1.0, float(margins[row])), reason, label, other))
    return suspects


def leave_one_out(features: Tensor, labels: Tensor) -> Tensor:
    """Each image's class scores by a ridge regression on all the other images, in closed form.

    The classes weigh the same, or a rare one's images would all look wrong.
    """
    targets = F.one_hot(labels).float()
    counts = targets.sum(0)
    weights = (counts.mean() / counts)[labels, None]
    points = F.pad(F.normalize(features - features.mean(0)), (0, 1), value=1)
    gram = points.T @ (weights * points) + RIDGE * torch.eye(points.shape[1])
    solved = torch.linalg.solve(gram, points.T).T
    leverage = weights * (solved * points).sum(1, keepdim=True)
    fitted = solved @ (points.T @ (weights * targets))
    return (fitted - leverage * targets) / (1 - leverage)


def _features(model: Model, split: Split, progress: Progress) -> Tensor:
    """The probed layer's pooled input. A network that shows no layers gives its logits."""
    network = copy.deepcopy(model.module)  # the model's own is shared, and must not be hooked
    seen: list[Tensor] = []
    layer = _probed_layer(network, model.blueprint.shape)
    if layer is not None:
        layer.register_forward_pre_hook(lambda own, inputs: seen.append(_pooled(own, inputs[0])))
    features = []
    for part in batches_of(model, split, progress):
        logits = logits_on(network, part, model.preprocessing)
        features.append(seen[0] if seen and len(seen[0]) == len(part) else logits)
        seen.clear()
    return torch.cat(features).nan_to_num()


def _probed_layer(network: nn.Module, shape: tuple[int, int, int]) -> nn.Module | None:
    """Of the convolutions and linear layers that see a map or tokens, the one at `DEPTH`."""
    images = 3
    called = []

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if len(inputs[0]) == images and math.prod(inputs[0].shape[2:]) > 1:
            called.append(layer)

    layers = (layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear))
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    with torch.no_grad():
        network(torch.zeros(images, *shape))
    for hook in hooks:
        hook.remove()
    return called[int(DEPTH * len(called))] if called else None


def _pooled(layer: nn.Module, values: Tensor) -> Tensor:
    if isinstance(layer, nn.Linear):
        return hashed(values.flatten(1, -2).mean(1), DIMENSIONS)
    grid = min(FINEST_GRID, max(1, math.isqrt(DIMENSIONS // values.shape[1])))
    return hashed(F.adaptive_avg_pool2d(values, grid).flatten(1), DIMENSIONS)
