"""A detector's boxes and heatmap for one image, side by side with stock grad-cam.

python -m benchmarks.detector_heatmaps [speed] [pointing] [inside]
"""

import copy
import sys
import tempfile
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image
from pytorch_grad_cam import LayerCAM
from torch import Tensor, nn

from benchmarks.targets import Targets, median_seconds, seconds_of
from convscope.architecture import gallery
from convscope.blocks.detect import Predictions
from convscope.data.builtin import scenes
from convscope.data.images import read_image
from convscope.data.preprocessing import to_image
from convscope.explain.heatmaps.explanation import Explanation, Focus
from convscope.explain.heatmaps.methods import GRAD_CAM, LAYER_CAM
from convscope.explain.heatmaps.pointing import pointing_game
from convscope.explain.heatmaps.tasks.detection import BoxExplainer, BoxExplanation, suited_methods
from convscope.model import Blueprint, Model
from convscope.tasks.detection.decoding import CONFIDENCE
from convscope.tasks.detection.detecting import detections_of
from convscope.workspace import Workspace
from convscope.workspace.lookup import find_model

ROUNDS, BOXES_OF_UNTRAINED, POINTED_BOXES, IMAGES_AT_THE_SPPF = 15, 5, 200, 100
SHIPPED = ("tiny-pdnet", "tiny-yolo")


class StockDetector(nn.Module):
    """What the library needs: one output, in a network that it may hook and differentiate."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network = copy.deepcopy(model.module).requires_grad_(True)

    def forward(self, images: Tensor) -> Tensor:
        self.predicted = Predictions(*self.network(images))
        return self.predicted.logits


def speed(targets: Targets, workspace: Workspace) -> None:
    """yolov8n has random weights, which cost the same, and its surest boxes are explained."""
    test = scenes.generate().splits["test"]
    assert test.objects is not None
    scene = to_image(test.images[(test.objects[..., 0] >= 0).sum(1).argmax()])
    large = Model.untrained(Blueprint.of(gallery.load("yolov8n")))
    for width, height in ((640, 480), (4000, 3000)):
        path = _photo(scene, (width, height), workspace.folder)
        _compare(targets, find_model(workspace, "tiny-pdnet"), path, Focus(CONFIDENCE))
        faint = BoxExplainer(large, read_image(path)).detections(0)
        _compare(targets, large, path, Focus(faint[BOXES_OF_UNTRAINED].probability * (1 - 1e-6)))


def _compare(targets: Targets, model: Model, path: Path, focus: Focus) -> None:
    clean = StockDetector(model)
    stock = LayerCAM(clean, [clean.network.get_submodule("sppf")])

    def ours(image: Image.Image) -> Explanation:
        return BoxExplainer(model, image).explain(focus)

    def theirs(image: Image.Image) -> None:
        def score(logits: Tensor) -> Tensor:
            found = detections_of(model, clean.predicted, image.size, focus.confidence or 0)
            return logits[[one.cell for one in found], [one.index for one in found]].sum()

        stock(model.preprocessing.tensor(image), [score])

    assert ours(read_image(path)).predictions
    what = f"{model.blueprint.name}, {path.stem}"
    rounds = [
        [seconds_of(lambda: side(read_image(path))) for side in (ours, theirs)]  # noqa: B023
        for _ in range(ROUNDS)
    ]
    our_seconds, stock_seconds = np.median(rounds, 0)
    targets.at_most(f"{what}: file to boxes and heatmap", our_seconds, 1, "s")
    targets.note(f"{what}: the same with stock grad-cam", stock_seconds, "s")
    targets.at_least(f"{what}: faster by", stock_seconds / our_seconds, 2, "×")
    reading = median_seconds(lambda: model.preprocessing.tensor(read_image(path)), ROUNDS)
    targets.note(f"{what}: reading and shrinking the photo, on either side", reading, "s")
    kept = [BoxExplainer(model, read_image(path)) for _ in range(3)]  # each keeps its maps
    one_box = median_seconds(lambda: kept.pop().heatmap(Focus(focus.confidence, box=1)), len(kept))
    targets.note(f"{what}: one box's own heatmap after that", one_box, "s")
    stock.activations_and_grads.release()


def _photo(scene: Image.Image, size: tuple[int, int], folder: Path) -> Path:
    """Grain gives the file the size of a camera's."""
    smooth = np.asarray(scene.crop((0, 16, 128, 112)).resize(size))
    grain = np.random.default_rng(0).integers(-6, 7, (*smooth.shape[:2], 1), np.int16)
    path = folder / f"{size[0]}x{size[1]}.jpg"
    Image.fromarray((smooth + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def pointing(targets: Targets, workspace: Workspace) -> None:
    test = scenes.generate().splits["test"]
    methods = suited_methods(one_box=True)
    for name in SHIPPED:
        found = pointing_game(find_model(workspace, name), test, methods, most=POINTED_BOXES)
        for method, share in found.hits.items():
            targets.note(f"{name}: {method.name} peaks in its box", 100 * share, "%")
        targets.note(f"{name}: a random point, of {found.objects} boxes", 100 * found.chance, "%")


def inside(targets: Targets, workspace: Workspace) -> None:
    """The share of the heat at the SPPF that lies in the boxes. A blank map counts as none."""
    images = scenes.generate().splits["test"].images[:IMAGES_AT_THE_SPPF]
    for name in SHIPPED:
        every = (BoxExplainer(find_model(workspace, name), to_image(one)) for one in images)
        explainers = [one for one in every if one.detections()]
        for method in (LAYER_CAM, GRAD_CAM):
            maps = [
                cast(BoxExplanation, one.explain(Focus(), method, "sppf")) for one in explainers
            ]
            heat, area = 100 * np.mean([(one.heat_inside, one.area_inside) for one in maps], 0)
            targets.note(f"{name}: {method.name}'s heat, on {area:.0f} % of the area", heat, "%")


def main(*names: str) -> None:
    parts, targets = {"speed": speed, "pointing": pointing, "inside": inside}, Targets()
    with tempfile.TemporaryDirectory() as folder:
        for name in names or parts:
            parts[name](targets, Workspace(Path(folder)))
    targets.exit()


if __name__ == "__main__":
    main(*sys.argv[1:])
