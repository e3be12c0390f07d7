"""The pixels that can reach a value, and those that really move it."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from convscope.analysis.receptive import receptive_fields
from convscope.architecture import fit
from convscope.explain.overlay import coloured
from convscope.explain.probing.layers import MapLayer, survey_of, watching
from convscope.lessons.bench import Bench
from convscope.lessons.outcome import Figures, Line, Lines, Measure, Picture, Pictures
from convscope.model import Model
from convscope.progress import Progress

IMAGES = 64
UNREACHED = (128, 128, 128)
SHARES = {"carries 90 % of the influence": 0.9, "carries half of it": 0.5}


def probe(bench: Bench, progress: Progress) -> Figures:
    images = bench.validation(IMAGES).images
    found = bench.each(lambda model: influence(model, images), progress)
    rows = {}
    lines = {}
    busy = {}
    for arm, model in bench.first_models().items():
        seeds = found[arm]
        layers = list(found[arm][0])
        sides = _field_sides(model, layers)
        rows[bench.entry(arm, "")] = tuple(
            Picture.of(_drawn(seeds[0][layer]), f"{layer}: {side:g}×{side:g}")
            for layer, side in zip(layers, sides, strict=True)
        )
        lines[bench.entry(arm, "receptive field")] = Line.over_seeds(layers, [sides])
        for name, share in SHARES.items():
            roots = [[busiest(maps[layer], share) ** 0.5 for layer in layers] for maps in seeds]
            lines[bench.entry(arm, name)] = Line.over_seeds(layers, roots)
        for layer in layers:
            busy[bench.entry(arm, layer)] = tuple(
                100 * busiest(maps[layer], 0.5) / max(1, int(np.count_nonzero(maps[layer])))
                for maps in seeds
            )
    axis = "Share of the field that carries half the influence"
    return {
        "influence": Pictures(rows=rows),
        "field-sides": Lines(x_axis="Layer", y_axis="Side of a square (pixels)", lines=lines),
        "busy-share": Measure(axis=axis, unit="%", values=busy),
    }


def influence(model: Model, images: np.ndarray) -> dict[str, np.ndarray]:
    """By layer, the mean size of each pixel's gradient for the cell in the middle of the maps."""
    batch = model.preprocessing.batch(images).requires_grad_()
    middles = {}

    def keep(layer: MapLayer, maps: Tensor) -> None:
        middles[layer.name] = maps[..., layer.sides[0] // 2, layer.sides[1] // 2].sum()

    with torch.enable_grad():
        watching(model.module, survey_of(model).layers, keep)(batch)
    return {
        name: torch.autograd.grad(middle, batch, retain_graph=True)[0].abs().mean((0, 1)).numpy()
        for name, middle in middles.items()
    }


def busiest(influences: np.ndarray, share: float) -> int:
    """The fewest pixels that carry this share of all the influence."""
    running = np.sort(influences, axis=None)[::-1].cumsum()
    return int(np.searchsorted(running, share * running[-1])) + 1


def _field_sides(model: Model, layers: list[str]) -> list[float]:
    """A layer that pools over the whole map is given the image's height."""
    height = model.blueprint.shape[1]
    fields = receptive_fields(fit(model.blueprint.source.require_architecture()))
    return [fields[layer] if np.isfinite(fields[layer]) else height for layer in layers]


def _drawn(influences: np.ndarray) -> Image.Image:
    pixels = np.array(coloured(influences / max(influences.max(), 1e-30)))
    pixels[influences == 0] = UNREACHED
    return Image.fromarray(pixels)
