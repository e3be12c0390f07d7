"""The parts of grad-cam that its documentation does not cover. Importing it takes seconds."""

import numpy as np
import torch
from pytorch_grad_cam.ablation_layer import AblationLayer, AblationLayerVit
from pytorch_grad_cam.base_cam import BaseCAM
from torch import Tensor, nn


def weighted_maps(method: type[BaseCAM], maps: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """Applies a method's formula to known maps and gradients, both 1 × C × H × W."""
    no_network = nn.ParameterList([torch.empty(0)])  # the library asks a parameter for the device
    return method(no_network, []).get_cam_image(None, None, None, maps, gradients, False)


def ablated(output: Tensor, channels: range, channels_last: bool) -> Tensor:
    """Returns one copy of a layer's output for each of `channels`, with that channel removed."""
    ablation = AblationLayerVit() if channels_last else AblationLayer()
    ablation.indices = channels
    ablation.set_next_batch(0, output, len(channels))
    return ablation(output)
