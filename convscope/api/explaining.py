from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from convscope.data.dataset import DataSet
from convscope.data.images import as_shown, read_image
from convscope.errors import InputError
from convscope.explain.features.redundancy import IMAGES, THRESHOLD, Redundancy, correlations_of
from convscope.explain.heatmaps import faithfulness
from convscope.explain.heatmaps.explainer import explainer_of
from convscope.explain.heatmaps.explanation import Explanation, Focus
from convscope.explain.heatmaps.methods import find_method
from convscope.explain.probing import photos
from convscope.model import Model
from convscope.progress import Progress, shared, silent
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, data_of, find_model, find_run

ImageSource = str | Path | bytes | Image.Image


@dataclass(frozen=True)
class MeasuredLayer(Redundancy):
    images: int
    measured_on: str
    trained: bool


def explain_image(
    model: Name,
    image: ImageSource,
    *,
    method: str | None = None,
    layer: str | None = None,
    label: str | int | None = None,
    check: bool = False,
    confidence: float | None = None,
    box: int | None = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> Explanation:
    """Returns the predictions, and a heatmap of `label`, which is by default the likeliest class.

    `check` also measures the map's faithfulness, which takes seconds on a large network.

    A detector's predictions are its boxes above `confidence`, by default 0.5. The heatmap is of
    all of them, of those of class `label`, or of number `box`, counting from 1.
    """
    chosen = None if method is None else find_method(method)
    focus = Focus(confidence, box, label)
    network = find_model(workspace or Workspace(), model)
    explainer = explainer_of(network)(network, upright_image(image, network))
    if check and not explainer.checkable:
        raise InputError(
            f"The faithfulness checks need a classifier, and `{network.blueprint.name}` is not "
            "one. Leave the check out."
        )
    parts = (part for _, part in shared(progress, range(1 + check)))
    found = explainer.explain(focus, chosen, layer, next(parts))
    if not check:
        return found
    return replace(found, faithfulness=faithfulness.check(explainer, found.heatmap, next(parts)))


def measure_redundancy(
    model: Name,
    image: ImageSource | None = None,
    *,
    data: str | Path | None = None,
    images: int = IMAGES,
    threshold: float = THRESHOLD,
    workspace: Workspace | None = None,
) -> list[MeasuredLayer]:
    """Measures each layer, on an image or on a data set's validation images.

    With neither, the run's own data is used if it is at hand, and otherwise the sample photos.
    A network that has no weights is measured untrained.
    """
    if image is not None and data is not None:
        raise InputError("Give an image or a data set, not both.")
    if images < 1:
        raise InputError(f"There must be at least one image, not {images}.")
    workspace = workspace or Workspace()
    network = find_model(workspace, model, allow_untrained=True)
    if image is not None:
        source = "one image"
        batch = network.preprocessing.pixels(upright_image(image, network))[None]
    elif data:
        source = workspace.data.resolve(data)
        batch = validation_images(workspace.data.load(source), images)
    else:
        run = find_run(workspace, model)
        own = data_of(workspace, run) if run else None
        source = photos.NAME
        if run and own:  # it may have been imported again, under another name
            source = run.data_reference if own.outline.name == run.data else own.outline.name
        batch = validation_images(own, images)
    return [
        MeasuredLayer(
            **asdict(one.figures(threshold)),
            images=len(batch),
            measured_on=source,
            trained=network.trained,
        )
        for one in correlations_of(network, batch)
    ]


def validation_images(data: DataSet | None, count: int = IMAGES) -> np.ndarray:
    """Returns validation images, always the same ones. Without a data set, the sample photos."""
    return data.splits["val"].sample(count).images if data else photos.photo_batch()[:count]


def upright_image(image: ImageSource, model: Model | None = None) -> Image.Image:
    """Reads an image. A 16-bit or float one is scaled as the model's training images were."""
    value_range = model.preprocessing.value_range if model else None
    if isinstance(image, Image.Image):
        return as_shown(image, value_range)
    return read_image(image, value_range=value_range)
