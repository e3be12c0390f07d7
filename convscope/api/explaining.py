from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from convscope.data.images import as_shown, read_image
from convscope.errors import InputError
from convscope.explain import faithfulness, photos
from convscope.explain.explainer import Explainer
from convscope.explain.explanation import Explanation
from convscope.explain.methods import GRAD_CAM, find_method
from convscope.explain.progress import Progress, shared, silent
from convscope.explain.redundancy import IMAGES, THRESHOLD, Redundancy, correlations_of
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
    method: str = GRAD_CAM.name,
    layer: str | None = None,
    label: str | int | None = None,
    check: bool = False,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> Explanation:
    """The predictions, and a heatmap of `label`, which is by default the likeliest class.

    `check` also measures the map's faithfulness, which takes seconds on a large network.
    """
    chosen, photo = find_method(method), _opened(image)
    explainer = Explainer(find_model(workspace or Workspace(), model), photo)
    parts = shared(progress, range(1 + check))
    heatmap = explainer.heatmap(chosen, layer, label, next(parts)[1])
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
        source, batch = "one image", network.preprocessing.pixels(_opened(image))[None]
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


def _opened(image: ImageSource) -> Image.Image:
    return as_shown(image) if isinstance(image, Image.Image) else read_image(image)
