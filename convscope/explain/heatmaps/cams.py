"""Computes class activation maps. Importing this takes seconds, so do it when one is first needed.

grad-cam never sees the shared network: its formulas are given the maps and gradients.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pytorch_grad_cam as stock
import torch
from pytorch_grad_cam.metrics.road import ROADCombined
from pytorch_grad_cam.utils.image import scale_cam_image
from pytorch_grad_cam.utils.model_targets import ClassifierOutputSoftmaxTarget
from torch import Tensor, nn

from convscope.explain.heatmaps.methods import EIGEN_CAM, GUIDED, SCORE_CAM, Method
from convscope.explain.memory import images_at_once
from convscope.explain.probing.layers import MapLayer
from convscope.explain.probing.replay import Replay
from convscope.explain.probing.rewiring import restructurable
from convscope.internals.grad_cam import ablated, weighted_maps
from convscope.model import first_output
from convscope.progress import Progress, shared
from convscope.sources.skeletons import seeded

STOCK_ABLATION_BATCH = 32
SMALL_BATCH = 8
BY_GRADIENT = {
    "Grad-CAM": stock.GradCAM,
    "Grad-CAM++": stock.GradCAMPlusPlus,
    "HiResCAM": stock.HiResCAM,
    "XGrad-CAM": stock.XGradCAM,
    "LayerCAM": stock.LayerCAM,
    "Guided Grad-CAM": stock.GradCAM,
}


def compute(
    replay: Replay, method: Method, layer: MapLayer, targets: Sequence[int], progress: Progress
) -> np.ndarray:
    """Returns the map of the sum of the logits `targets`, from 0 to 1, at the input's size."""
    maps = layer.as_maps(replay.outputs[layer.name])
    with np.errstate(all="ignore"):
        if method is EIGEN_CAM:
            coarse = _first_component(maps[0].numpy())
        elif method.slow:
            weigh = _score_weights if method is SCORE_CAM else _ablation_weights
            coarse = torch.tensordot(weigh(replay, layer, targets, progress), maps[0], 1).numpy()
        else:
            gradients = layer.as_maps(replay.gradient(layer.name, replay.selecting(targets)))
            coarse = weighted_maps(BY_GRADIENT[method.name], maps.numpy(), gradients.numpy())[0]
        height, width = replay.input.shape[2:]
        values = scale_cam_image(scale_cam_image([coarse.clip(0)], (width, height)))[0]
    if method is GUIDED:
        values = _guided(replay, targets[0], values)
    return np.nan_to_num(values)


def road(replay: Replay, values: np.ndarray, class_index: int, percentile: int) -> float:
    """Returns grad-cam's combined ROAD score at one percentile, as a change in probability."""
    targets = [ClassifierOutputSoftmaxTarget(class_index)]
    measure = ROADCombined([percentile])
    with seeded():  # the library fills the removed pixels with noise
        return measure(replay.input.contiguous(), values[None], targets, replay.model.logits).item()


def _first_component(maps: np.ndarray) -> np.ndarray:
    """EigenCAM. The library's asks for a cells × cells matrix that it never uses: 20 GB at 224."""
    cells = np.nan_to_num(maps).reshape(len(maps), -1).T
    cells = cells - cells.mean(0)
    direction = np.linalg.svd(cells, full_matrices=False).Vh[0]
    return (cells @ direction).reshape(maps.shape[1:])


def _score_weights(
    replay: Replay, layer: MapLayer, targets: Sequence[int], progress: Progress
) -> Tensor:
    """Score-CAM. The library's holds a masked image for every channel at once."""
    maps = layer.as_maps(replay.outputs[layer.name])
    upsample = nn.UpsamplingBilinear2d((replay.input.shape[2], replay.input.shape[3]))

    def masked_logits(channels: range) -> Tensor:
        masks = upsample(maps[:, channels]).transpose(0, 1)
        masks = masks - masks.amin((2, 3), keepdim=True)
        masks = masks / (masks.amax((2, 3), keepdim=True) + 1e-8)
        return replay.model.logits(replay.input * masks)

    batch = images_at_once(replay.model, SMALL_BATCH)
    return _by_channel(masked_logits, layer, targets, batch, progress).softmax(0)


def _ablation_weights(
    replay: Replay, layer: MapLayer, targets: Sequence[int], progress: Progress
) -> Tensor:
    """Ablation-CAM. The library's divides by the score, and a negative one inverts the map."""
    output = replay.outputs[layer.name]

    def ablated_logits(channels: range) -> Tensor:
        return replay.resume(layer.name, ablated(output, channels, layer.channels_last))

    # With negative values the library's result depends on the batch, so its own is kept.
    # Otherwise small ones are faster, since it searches the whole batch for every channel.
    wanted = SMALL_BATCH if output.min() == 0 else STOCK_ABLATION_BATCH
    batch = images_at_once(replay.model, wanted)
    score = replay.logits[list(targets)].sum()
    lost = score - _by_channel(ablated_logits, layer, targets, batch, progress)
    return lost / score.abs().clamp_min(1e-6)


@torch.no_grad()
def _by_channel(
    logits_of: Callable[[range], Tensor],
    layer: MapLayer,
    targets: Sequence[int],
    batch: int,
    progress: Progress,
) -> Tensor:
    """Returns the targets' score for each channel, from `batch` channels at a time."""
    channels = range(layer.channels)
    scores = torch.empty(layer.channels)
    for start, _ in shared(progress, channels[::batch]):
        part = slice(start, start + batch)
        scores[part] = logits_of(channels[part])[:, list(targets)].sum(1)
    return scores


class _OneOutput(nn.Module):
    """A copy of a network whose ReLUs the library may swap, and which gives only its logits."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.anchor = nn.Parameter(torch.empty(0))  # the library asks a parameter for the device
        self.network = restructurable(network)

    def forward(self, images: Tensor) -> Tensor:
        return first_output(self.network(images))


@torch.enable_grad()
def _guided(replay: Replay, class_index: int, coarse: np.ndarray) -> np.ndarray:
    back_propagate = stock.GuidedBackpropReLUModel(_OneOutput(replay.model.module))
    fine = np.abs(back_propagate(replay.input.clone(), class_index)).sum(2) * coarse
    return fine / (fine.max() or 1)
