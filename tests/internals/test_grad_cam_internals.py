import subprocess
import sys

import numpy as np
import pytest
import torch
from pytorch_grad_cam import GradCAM, LayerCAM

from convscope.internals.grad_cam import ablated, weighted_maps


def test_a_formula_needs_only_maps_and_gradients():
    maps, gradients = np.random.default_rng(0).normal(size=(2, 1, 3, 4, 4))
    by_mean = (maps * gradients.mean((2, 3), keepdims=True)).sum(1)
    assert weighted_maps(GradCAM, maps, gradients) == pytest.approx(by_mean)
    by_cell = (maps * gradients.clip(0)).sum(1)
    assert weighted_maps(LayerCAM, maps, gradients) == pytest.approx(by_cell)


@pytest.mark.parametrize("channels_last", [False, True])
def test_each_copy_loses_one_channel(channels_last):
    output = torch.arange(64.0).view(1, 4, 4, 4)
    copies = ablated(output, range(1, 3), channels_last)
    for copy, channel in zip(copies, (1, 2), strict=True):
        expected = output[0].index_fill(2 if channels_last else 0, torch.tensor(channel), 0)
        assert torch.equal(copy, expected)


def test_the_library_is_left_as_it_is():
    code = (
        "import tqdm, pytorch_grad_cam as stock, convscope.explain.heatmaps.cams\n"
        "assert stock.ablation_cam.tqdm is stock.score_cam.tqdm is tqdm"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
