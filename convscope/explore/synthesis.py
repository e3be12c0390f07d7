"""Synthesises an image that excites a channel, by gradient ascent on the image's spectrum.

After Olah, Mordvintsev and Schubert, "Feature Visualization", Distill, 2017.
"""

from contextlib import nullcontext
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.overrides import TorchFunctionMode

from convscope.data.preprocessing import to_image
from convscope.explain.probing.folding import folded_network
from convscope.explain.probing.layers import MapLayer
from convscope.explore.recording import output_of
from convscope.model import Model

STEPS = 64
LEARNING_RATE = 0.08
JITTER = 1 / 24  # of the image's side
SATURATION = 0.4  # a photo's colour channels mostly rise and fall together


class Synthesis:
    """Is advanced a step at a time, so that the image can be watched as it forms."""

    def __init__(self, model: Model, layer: MapLayer, channel: int) -> None:
        self._layer = layer
        self._channel = channel
        self._random = torch.Generator().manual_seed(0)
        colours, height, width = model.blueprint.shape
        self._sides = (height, width)
        frequency = torch.hypot(torch.fft.fftfreq(height)[:, None], torch.fft.rfftfreq(width))
        self._scale = 1 / frequency.clamp(min=1 / max(height, width))
        noise = torch.randn(colours, *frequency.shape, 2, generator=self._random)
        self._spectrum = (0.01 * noise).requires_grad_()
        self._optimiser = torch.optim.Adam([self._spectrum], LEARNING_RATE)
        self._silent = False
        self.steps = 0

    @property
    def progress(self) -> float:
        return self.steps / STEPS

    @property
    def image(self) -> Image.Image:
        return to_image(self._pixels().detach().round().byte().permute(1, 2, 0).numpy())

    def step(self, model: Model) -> None:
        with torch.enable_grad(), _PassingGradients() if self._silent else nullcontext():
            batch = model.preprocessing.normalise(self._jittered(self._pixels())[None])
            batch = batch.contiguous(memory_format=torch.channels_last)
            output = output_of(folded_network(model), batch, self._layer.name)
            activation = self._layer.as_maps(output)[0, self._channel].mean()
            (gradient,) = torch.autograd.grad(-activation, self._spectrum)
        self._spectrum.grad = (gradient / gradient.norm()).nan_to_num(0, 0, 0)
        self._optimiser.step()
        self._silent = activation.item() == 0
        self.steps += 1

    def _pixels(self) -> Tensor:
        spectrum = torch.view_as_complex(self._spectrum) * self._scale
        values = torch.fft.irfft2(spectrum, self._sides, norm="ortho") / 4
        return 255 * torch.lerp(values.mean(0, keepdim=True), values, SATURATION).sigmoid()

    def _jittered(self, pixels: Tensor) -> Tensor:
        """Shifts the image at random, which suppresses patterns that only fit one position."""
        most = max(1, round(JITTER * min(self._sides)))
        shift = torch.randint(-most, most + 1, (2,), generator=self._random)
        return pixels.roll(shift.tolist(), (1, 2))


class _PassingGradients(TorchFunctionMode):
    """Lets gradients through closed ReLUs, since a silent channel would never start to respond."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__.strip("_") not in ("relu", "relu6", "hardtanh"):
            return func(*args, **(kwargs or {}))
        given, *others = args
        return func(given.clone(), *others, **(kwargs or {})) + 0.1 * (given - given.detach())
