from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from convscope.data.images import as_shown, read_image
from convscope.errors import InputError
from convscope.explain.features.redundancy import IMAGES, THRESHOLD, Redundancy, correlations_of
from convscope.explain.heatmaps import faithfulness
from convscope.explain.heatmaps.box_explainer import BoxExplainer, Focus
from convscope.explain.heatmaps.box_explanation import BoxExplanation
from convscope.explain.heatmaps.explainer import Explainer
from convscope.explain.heatmaps.explanation import Explanation
from convscope.explain.heatmaps.methods import GRAD_CAM, find_method
from convscope.explain.probing import photos
from convscope.progress import Progress, shared, silent
from convscope.tasks.detection.decoding import CONFIDENCE
from convscope.workspace import Workspace
from convscope.workspace.lookup import Name, find_model, find_run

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
) -> Explanation | BoxExplanation:
    """The predictions, and a heatmap of `label`, which is by default the likeliest class.

    `check` also measures the map's faithfulness, which takes seconds on a large network.

    A detector's predictions are its boxes above `confidence`, by default 0.5. The heatmap is of
    all of them, of those of class `label`, or of number `box`, counting from 1.
    """
    chosen, photo = None if method is None else find_method(method), upright_image(image)
    network = find_model(workspace or Workspace(), model)
    name = network.blueprint.name
    if network.blueprint.task == "detection":
        if check:
            raise InputError(
                f"The faithfulness checks need a classifier, and `{name}` is a detector. Its "
                "result says how much of the heat lies in the boxes."
            )
        focus = Focus(CONFIDENCE if confidence is None else confidence, box, label)
        detector = BoxExplainer(network, photo)
        return BoxExplanation.of(detector, focus, detector.heatmap(focus, chosen, layer))
    if confidence is not None or box is not None:
        raise InputError(f"`{name}` is a classifier, so it has no boxes. Choose a class instead.")
    explainer, parts = Explainer(network, photo), shared(progress, range(1 + check))
    heatmap = explainer.heatmap(chosen or GRAD_CAM, layer, label, next(parts)[1])
    found = faithfulness.check(explainer, heatmap, next(parts)[1]) if check else None
    return replace(Explanation.of(photo, explainer, heatmap), faithfulness=found)


def measure_redundancy(
    model: Name,
    image: ImageSource | None = None,
    *,
    data: str | Path | None = None,
    images: int = IMAGES,
    threshold: float = THRESHOLD,
    workspace: Workspace | None = None,
) -> list[MeasuredLayer]:
    """One entry a layer, on an image or on a data set's validation images.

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
        source, batch = "one image", network.preprocessing.pixels(upright_image(image))[None]
    else:
        reference = workspace.data.resolve(data) if data else own_data(workspace, model)
        source, batch = reference or photos.NAME, images_of(workspace, reference, images)
    return [
        MeasuredLayer(
            **asdict(one.figures(threshold)),
            images=len(batch),
            measured_on=source,
            trained=network.trained,
        )
        for one in correlations_of(network, batch)
    ]


def own_data(workspace: Workspace, model: Name) -> str | None:
    """The data set that a model was trained on, if it can be had without a download."""
    run = find_run(workspace, model)
    return run.data_reference if run and workspace.data.is_at_hand(run.data_reference) else None


def images_of(workspace: Workspace, data: str | None, count: int = IMAGES) -> np.ndarray:
    """Validation images, always the same ones. Without a data set, the sample photos."""
    if data is None:
        return photos.photo_batch()[:count]
    return workspace.data.load(data).splits["val"].sample(count).images


def upright_image(image: ImageSource) -> Image.Image:
    return as_shown(image) if isinstance(image, Image.Image) else read_image(image)
