"""Heatmaps side by side with stock grad-cam, and a 12-megapixel photo in the browser.

python -m benchmarks.heatmaps [speed] [memory] [browser]

It needs the weights of `timm:resnet50` and `timm:resnet18`, which are downloaded if need be.
"""

import copy
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from pytorch_grad_cam import AblationCAM, GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torch import Tensor, nn

from benchmarks.targets import Targets, seconds_of
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.explain.heatmaps.explanation import USUAL, Focus
from convscope.explain.heatmaps.methods import ABLATION_CAM, SCORE_CAM
from convscope.explain.heatmaps.tasks.classification import ClassExplainer, default_layer
from convscope.model import Model
from convscope.sources import library

ROUNDS = 15
STOCK_BATCH = 32
SCORE_CAM_SHARE = 0.1  # of its channels; it works on a few at a time, so the rest need no more
PHOTO = read_image(sample_photos()["cat"])


class EnoughError(Exception):
    """Ends a slow method once it has been watched for long enough."""


def speed(targets: Targets) -> None:
    model = Model.pretrained("timm:resnet50")
    layer, image = default_layer(model), model.preprocessing.tensor(PHOTO).contiguous()
    resized = PHOTO.resize(model.blueprint.shape[1:], Image.Resampling.BILINEAR)
    clean = copy.deepcopy(model.module).requires_grad_(True)
    stock = GradCAM(clean, [clean.get_submodule(layer.name)])

    def one_round() -> tuple[float, float, float]:
        theirs = seconds_of(lambda: stock(image, [ClassifierOutputTarget(281)]))
        start = time.perf_counter()
        explainer = ClassExplainer(model, resized)
        explainer.heatmap(Focus(label=281))
        first = time.perf_counter() - start
        return theirs, first, seconds_of(lambda: explainer.heatmap(Focus(label=285)))

    rounds = [one_round() for _ in range(ROUNDS)]
    theirs, first, another = map(statistics.median, zip(*rounds, strict=True))
    stock.activations_and_grads.release()
    targets.note("stock Grad-CAM, ResNet-50, last stage", 1000 * theirs, "ms")
    targets.note("our first Grad-CAM", 1000 * first, "ms")
    targets.note("our Grad-CAM of another class", 1000 * another, "ms")
    targets.at_least("a first Grad-CAM against stock", theirs / first, 3, "×")
    targets.at_least("another class against stock", theirs / another, 50, "×")

    ours = seconds_of(lambda: ClassExplainer(model, resized).heatmap(USUAL, ABLATION_CAM))
    theirs = _stock_ablation_seconds(clean, layer.name, image) * layer.channels / STOCK_BATCH
    targets.note("stock Ablation-CAM, projected from three of its equal batches", theirs, "s")
    targets.note("our Ablation-CAM", ours, "s")
    targets.at_least("Ablation-CAM against stock", theirs / ours, 50, "×")


def _stock_ablation_seconds(clean: nn.Module, layer: str, image: Tensor) -> float:
    """For one batch. All of them would take minutes."""
    moments = []

    def note_batch(*_: object) -> None:
        moments.append(time.perf_counter())
        if len(moments) == 6:  # two passes come before the first batch
            raise EnoughError

    clean.register_forward_pre_hook(note_batch)
    stock = AblationCAM(clean, [clean.get_submodule(layer)], batch_size=STOCK_BATCH)
    _until_enough(lambda: stock(image, [ClassifierOutputTarget(281)]))
    return float(np.median(np.diff(moments[2:])))


def memory(targets: Targets) -> None:
    model, process = Model.pretrained("timm:resnet50"), psutil.Process()
    for method, share in ((ABLATION_CAM, 1), (SCORE_CAM, SCORE_CAM_SHARE)):
        sizes: list[int] = []

        def watch(done: float, sizes: list[int] = sizes, share: float = share) -> None:
            sizes.append(process.memory_info().rss)
            if done > share:
                raise EnoughError

        _until_enough(partial(ClassExplainer(model, PHOTO).heatmap, USUAL, method, progress=watch))
        targets.at_most(f"the process during {method.name}", max(sizes) / 1e9, 2, "GB")

    small, sizes = Model.pretrained(library.DEFAULT), []
    for call in range(500):
        ClassExplainer(small, PHOTO).heatmap(Focus(label=call))
        sizes.append(process.memory_info().rss)
    growth = (min(sizes[-50:]) - min(sizes[50:100])) / 1e6
    targets.at_most("growth over 500 heatmaps of ResNet-18", growth, 50, "MB")


def browser(targets: Targets) -> None:
    driving = import_module("tests.driving")
    with (
        tempfile.TemporaryDirectory() as folder,
        driving.serve(Path(folder) / "home") as server,
        driving.chromium() as chromium,
        driving.visit(chromium, server.url) as app,
    ):
        photos = [_large_photo(path, Path(folder)) for path in sample_photos().values()]
        app.open("explain").sees("Knows 1,000 classes").sees("Top predictions").settle()
        heat, bars = (
            app.page.get_by_alt_text("The heatmap"),
            app.page.locator(".st-key-predictions"),
        )
        waits = []
        for photo in photos:
            old_heat, old_bars = heat.get_attribute("src"), bars.inner_text()
            start = time.perf_counter()
            app.page.locator('input[type="file"]').set_input_files(photo)
            while heat.get_attribute("src") == old_heat or bars.inner_text() == old_bars:
                app.page.wait_for_timeout(10)
            waits.append(time.perf_counter() - start)
            app.settle()
    targets.at_most("a 12-megapixel photo to its heatmap", statistics.median(waits), 1.5, "s")
    targets.note("the slowest of them", max(waits), "s")


def _large_photo(sample: Path, folder: Path) -> Path:
    """Grain gives the file the few megabytes of a phone's."""
    smooth = np.asarray(read_image(sample).resize((4000, 3000)))
    grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), np.int16)
    path = folder / sample.name
    Image.fromarray((smooth + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def _until_enough(call: Callable[[], object]) -> None:
    try:
        call()
    except EnoughError:
        return


def main(*names: str) -> None:
    parts, targets = {"memory": memory, "speed": speed, "browser": browser}, Targets()
    for name in names or parts:
        parts[name](targets)
    targets.exit()


if __name__ == "__main__":
    main(*sys.argv[1:])
