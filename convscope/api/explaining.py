from dataclasses import asdict, dataclass, replace

import numpy as np

from convscope.api.inputs import (
    Data,
    Named,
    described,
    loaded,
    model_and_pictures,
    only_picture,
    opened,
    upright_image,
)
from convscope.data.dataset import DataSet
from convscope.data.memory.images import OneImage
from convscope.display import Results
from convscope.errors import InputError
from convscope.explain.features.redundancy import IMAGES, THRESHOLD, Redundancy, correlations_of
from convscope.explain.heatmaps import faithfulness
from convscope.explain.heatmaps.explainer import explainer_of
from convscope.explain.heatmaps.explanation import Explanation, Focus
from convscope.explain.heatmaps.methods import find_method
from convscope.explain.probing import photos
from convscope.progress import Progress, shared, silent
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, data_of, find_model, find_run


@dataclass(frozen=True)
class MeasuredLayer(Redundancy):
    images: int
    measured_on: str
    trained: bool


def explain_image(
    model: Name,
    image: OneImage,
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
    network, pictures = model_and_pictures(workspace or Workspace(), model, image)
    explainer = explainer_of(network)(network, upright_image(only_picture(pictures), network))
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
    image: OneImage | None = None,
    *,
    data: Data | None = None,
    images: int = IMAGES,
    threshold: float = THRESHOLD,
    workspace: Workspace | None = None,
) -> Results[MeasuredLayer]:
    """Measures each layer, on an image or on a data set's validation images.

    With neither, the run's own data is used if it is at hand, and otherwise the sample photos.
    A network that has no weights is measured untrained.
    """
    if image is not None and data is not None:
        raise InputError("Give an image or a data set, not both.")
    if images < 1:
        raise InputError(f"There must be at least one image, not {images}.")
    workspace = workspace or Workspace()
    if image is not None:
        network, pictures = model_and_pictures(workspace, model, image, allow_untrained=True)
        source = "one image"
        batch = network.preprocessing.pixels(upright_image(only_picture(pictures), network))[None]
    elif data is not None:
        given = opened(data)
        network = find_model(workspace, described(model, given), allow_untrained=True)
        found = loaded(workspace, given)
        source = workspace.data.resolve(given) if isinstance(given, Named) else found.outline.name
        batch = validation_images(found, images)
    else:
        network = find_model(workspace, described(model), allow_untrained=True)
        run = find_run(workspace, model)
        own = data_of(workspace, run) if run else None
        source = photos.NAME
        if run and own:  # it may have been imported again, under another name
            source = run.data_reference if own.outline.name == run.data else own.outline.name
        batch = validation_images(own, images)
    return Results(
        MeasuredLayer(
            **asdict(one.figures(threshold)),
            images=len(batch),
            measured_on=source,
            trained=network.trained,
        )
        for one in correlations_of(network, batch)
    )


def validation_images(data: DataSet | None, count: int = IMAGES) -> np.ndarray:
    """Returns validation images, always the same ones. Without a data set, the sample photos."""
    return data.splits["val"].sample(count).images if data else photos.photo_batch()[:count]
