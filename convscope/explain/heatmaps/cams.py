"""Runs grad-cam's methods. Importing this takes seconds, so do it when a map is first needed.

The library never sees the shared network, only a stand-in that lasts for one call.
"""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytorch_grad_cam as stock
import torch
from pytorch_grad_cam.ablation_layer import AblationLayer, AblationLayerVit
from pytorch_grad_cam.base_cam import BaseCAM
from pytorch_grad_cam.metrics.road import ROADCombined
from pytorch_grad_cam.utils.model_targets import (
    ClassifierOutputSoftmaxTarget,
    ClassifierOutputTarget,
)
from torch import Tensor, nn

from convscope.explain.heatmaps.methods import ABLATION_CAM, GUIDED, SCORE_CAM, Method
from convscope.explain.probing.layers import MapLayer
from convscope.explain.probing.replay import Replay
from convscope.explain.probing.rewiring import restructurable
from convscope.model import first_output
from convscope.progress import Progress

STOCK_ABLATION_BATCH, SMALL_BATCH = 32, 8
MOST_ABLATED_VALUES = 2**26
MOST_CELLS_FOR_FULL_SVD = 2**12

# These two would draw bars on the server's terminal. Progress is reported to the caller instead.
stock.ablation_cam.tqdm = stock.score_cam.tqdm = SimpleNamespace(tqdm=iter)


class StandIn(nn.Module):
    """A function that poses as a model."""

    def __init__(self, run: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.run = run
        self.anchor = nn.Parameter(torch.empty(0))  # the library asks a parameter for the device

    def forward(self, images: Tensor) -> Tensor:
        return self.run(images)


class Tail(StandIn):
    """The network from one layer on. `tap` poses as that layer, and gives its kept output."""

    def __init__(self, kept: Tensor, run: Callable[[Tensor], Tensor]) -> None:
        super().__init__(run)
        self.kept, self.tap = kept, nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        output = self.tap(self.kept.detach().requires_grad_())
        logits = self.run(output)
        feeds_logits = logits.requires_grad or not torch.is_grad_enabled()
        return logits if feeds_logits else logits + 0 * output.sum()


class Scores:
    """A target that keeps the class's scores, and so knows how far a slow method has come."""

    def __init__(self, class_index: int, expected: int, progress: Progress) -> None:
        self.class_index, self.expected, self.progress = class_index, expected, progress
        self.seen: list[float] = []

    def __call__(self, logits: Tensor) -> Tensor:
        self.seen.append(logits[self.class_index].item())
        self.progress(min(1, len(self.seen) / self.expected))
        return logits[self.class_index]


class ScoreCAMInParts(BaseCAM):
    """The stock class holds a masked image, and that image's maps, for every channel at once."""

    def __init__(self, tail: Tail, layer: MapLayer, replay: Replay) -> None:
        super().__init__(tail, [tail.tap], layer.as_maps, uses_gradients=False)
        self.scorer = stock.ScoreCAM(StandIn(replay.model.logits), [])

    def get_cam_weights(
        self, image: Tensor, layer: nn.Module, targets: list[Scores], maps: np.ndarray, _: None
    ) -> np.ndarray:
        for start in range(0, maps.shape[1], SMALL_BATCH):
            part = np.ascontiguousarray(maps[:, start : start + SMALL_BATCH])
            self.scorer.get_cam_weights(image, layer, targets, part, None)
        return torch.tensor([targets[0].seen]).softmax(1).numpy()


class ThinEigenCAM(stock.EigenCAM):
    """The stock class asks for a cells × cells matrix that it never uses: 20 GB at 224 px."""

    def get_cam_image(self, *arguments: Any) -> np.ndarray:
        maps = arguments[3]
        if maps[0, 0].size <= MOST_CELLS_FOR_FULL_SVD:
            return super().get_cam_image(*arguments)
        cells = np.nan_to_num(maps[0]).reshape(maps.shape[1], -1).T
        cells = cells - cells.mean(0)
        direction = np.linalg.svd(cells, full_matrices=False).Vh[0]
        return (cells @ direction).reshape(1, *maps.shape[2:])


ONE_PASS = {
    "Grad-CAM": stock.GradCAM,
    "Grad-CAM++": stock.GradCAMPlusPlus,
    "HiResCAM": stock.HiResCAM,
    "XGrad-CAM": stock.XGradCAM,
    "LayerCAM": stock.LayerCAM,
    "EigenCAM": ThinEigenCAM,
    "Guided Grad-CAM": stock.GradCAM,
}


def compute(
    replay: Replay, method: Method, layer: MapLayer, class_index: int, progress: Progress
) -> np.ndarray:
    """The map at the size of the network's input, from 0 to 1."""
    tail = Tail(replay.outputs[layer.name], partial(replay.resume, layer.name))
    target = ClassifierOutputTarget(class_index)
    if method.slow:
        target = Scores(class_index, layer.channels, progress)
    if method is SCORE_CAM:
        cam = ScoreCAMInParts(tail, layer, replay)
    elif method is ABLATION_CAM:
        # The default is one object, shared by every instance.
        ablation = AblationLayerVit() if layer.channels_last else AblationLayer()
        cam = stock.AblationCAM(tail, [tail.tap], layer.as_maps, ablation, _batch(tail.kept))
    else:
        cam = ONE_PASS[method.name](tail, [tail.tap], layer.as_maps)
    values = _run(cam, replay, target)
    return _guided(replay, class_index, values) if method is GUIDED else values


def from_gradient(replay: Replay, method: Method, layer: MapLayer, gradient: Tensor) -> np.ndarray:
    """Likewise for a score whose gradient at the layer is known. That is all that a method of one
    pass reads, so the tail is a linear function with this gradient."""
    tail = Tail(replay.outputs[layer.name], lambda output: (output * gradient).sum().view(1, 1))
    cam = ONE_PASS[method.name](tail, [tail.tap], layer.as_maps)
    return _run(cam, replay, ClassifierOutputTarget(0))


def road(replay: Replay, values: np.ndarray, class_index: int, percentile: int) -> float:
    """grad-cam's combined ROAD score at one percentile, as a change in probability."""
    targets = [ClassifierOutputSoftmaxTarget(class_index)]
    measure = ROADCombined([percentile])
    return measure(replay.input.contiguous(), values[None], targets, replay.model.logits).item()


def _run(cam: BaseCAM, replay: Replay, target: Callable[[Tensor], Tensor]) -> np.ndarray:
    try:  # not `with cam`, which swallows IndexError
        with torch.set_grad_enabled(cam.uses_gradients), np.errstate(all="ignore"):
            return cam(replay.input, [target])[0]
    finally:
        cam.activations_and_grads.release()


def _batch(output: Tensor) -> int:
    """With negative values the library's result depends on the batch, so its own is kept.

    Otherwise small ones are faster, since it searches the whole batch for every channel.
    """
    wanted = SMALL_BATCH if output.min() == 0 else STOCK_ABLATION_BATCH
    return max(1, min(wanted, MOST_ABLATED_VALUES // output.numel()))


def _guided(replay: Replay, class_index: int, coarse: np.ndarray) -> np.ndarray:
    network = restructurable(replay.model.module)  # the library swaps its ReLUs
    stand_in = StandIn(lambda image: first_output(network(image)))
    stand_in.network = network
    with torch.enable_grad():
        gradient = stock.GuidedBackpropReLUModel(stand_in)(replay.input.clone(), class_index)
    fine = np.abs(gradient).sum(2) * coarse
    return fine / (fine.max() or 1)
