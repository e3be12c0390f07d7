"""How alike a layer's channels are."""

from statistics import fmean

import numpy as np
import torch

from convscope.data.preprocessing import to_image
from convscope.explain.features.redundancy import IMAGES, correlations_of
from convscope.explain.overlay import coloured
from convscope.explain.probing.layers import watching
from convscope.lessons.bench import Bench
from convscope.lessons.outcome import Figures, Line, Lines, Measure, Picture, Pictures
from convscope.model import Model
from convscope.progress import Progress

PAIRS = 3
AXIS = "Likeness to the nearest channel"


def probe(bench: Bench, progress: Progress) -> Figures:
    images = bench.validation(IMAGES).images

    def likeness(model: Model) -> dict[str, float]:
        figures = (one.figures() for one in correlations_of(model, images))
        return {one.layer: 100 * one.nearest_correlation for one in figures}

    found = bench.each(likeness, progress)
    means = {arm: tuple(fmean(one.values()) for one in seeds) for arm, seeds in found.items()}
    lines = {
        arm: Line.over_seeds(list(seeds[0]), [list(one.values()) for one in seeds])
        for arm, seeds in found.items()
    }
    pairs = {arm: _pairs(bench, model, images) for arm, model in bench.first_models().items()}
    return {
        "likeness": Measure(axis=AXIS, unit="%", values=means),
        "likeness-by-layer": Lines(x_axis="Layer", y_axis=f"{AXIS} (%)", lines=lines),
        "pairs": Pictures(rows=pairs),
    }


def _pairs(bench: Bench, model: Model, images: np.ndarray) -> tuple[Picture, ...]:
    """The first image, and its maps in the pairs of channels that are most alike over all."""
    layer = bench.layer(model)
    kept = []
    (found,) = correlations_of(model, images, layers=[layer])
    with torch.no_grad():
        watched = watching(model.module, [layer], lambda _, maps: kept.append(maps[0].clone()))
        watched(model.preprocessing.batch(images[:1]))
    pictures = [Picture.of(to_image(images[0]), "The image")]
    left = found.similarity.clone()
    for _ in range(min(PAIRS, layer.channels // 2)):
        pair = list(divmod(int(left.argmax()), layer.channels))
        captions = f"Map {pair[0]}", f"Map {pair[1]}: {100 * left.max():.0f} % alike"
        for maps, caption in zip(kept[0][pair], captions, strict=True):
            values = (maps - maps.min()) / (maps.max() - maps.min()).clamp_min(1e-30)
            pictures.append(Picture.of(coloured(values.numpy(), "viridis"), caption))
        left[pair] = -1
        left[:, pair] = -1
    return tuple(pictures)
