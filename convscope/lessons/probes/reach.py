"""Which channels of the first layer can affect which of a later one."""

import torch
from torch import Tensor

from convscope.explain.probing.layers import MapLayer, survey_of, watching
from convscope.lessons.bench import Bench
from convscope.lessons.outcome import Figures, Grids
from convscope.model import Model
from convscope.progress import Progress, shared

IMAGES = 8


def probe(bench: Bench, progress: Progress) -> Figures:
    images = bench.validation(IMAGES).images
    grids = {}
    for (arm, model), _ in shared(progress, list(bench.first_models().items())):
        moved = reach(model, model.preprocessing.batch(images), bench.layer(model))
        shares = (100 * moved / moved.amax(1, keepdim=True).clamp_min(1e-30)).tolist()
        grids[arm] = tuple(tuple(round(v) if v else None for v in row) for row in shares)
    x_axis = "Channel of the first layer"
    y_axis = "Channel of the last"
    return {"reach": Grids(x_axis=x_axis, y_axis=y_axis, scale="Effect (%)", grids=grids)}


def reach(model: Model, batch: Tensor, last: MapLayer) -> Tensor:
    """How far each channel of `last` moves when one of the first layer is raised: last × first."""
    first = survey_of(model).layers[0]

    def output(raised: int | None) -> Tensor:
        kept = []

        def see(layer: MapLayer, maps: Tensor) -> None:
            if layer == first and raised is not None:
                maps[:, raised] += 1
            if layer == last:
                kept.append(maps.clone())

        with torch.no_grad():
            watching(model.module, {first, last}, see)(batch)
        return kept[0]

    calm = output(None)
    return torch.stack([(output(c) - calm).abs().mean((0, 2, 3)) for c in range(first.channels)], 1)
