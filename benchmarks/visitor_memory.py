"""The peak memory of Explore, Explain and Features, against the estimates that admit their work.

python -m benchmarks.visitor_memory [CASE…]

Each case runs in a process of its own, with random weights. Work that is estimated at more than a
visitor's default quota is refused, so it is not run. It needs Linux, whose peak can be reset.
"""

import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.targets import Targets
from convscope import explain
from convscope.architecture import Architecture
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.explain import memory
from convscope.explain.features.channels import feature_maps
from convscope.explain.features.cka import cka
from convscope.explain.features.redundancy import correlations_of
from convscope.explain.heatmaps import faithfulness
from convscope.explain.heatmaps.methods import GRAD_CAM, METHODS, Method
from convscope.explain.heatmaps.tasks.classification import ClassExplainer, default_layer
from convscope.explain.probing.photos import photo_batch
from convscope.explore.channel import ChannelStudy
from convscope.explore.plan import plan_of
from convscope.explore.scene import Explorer, Request, scene_bytes
from convscope.model import Blueprint, Model
from convscope.quota import GIGABYTE, Quota

PHOTO = read_image(sample_photos()["cat"])
WATCHED_SHARE = 0.03  # of a slow method's channels; every batch needs the same
Work = tuple[int, Callable[[], object]]  # an estimate, and what it is of


class EnoughError(Exception):
    """Ends a slow method once it has been watched for long enough."""


def plain(side: int, *channels: int) -> Architecture:
    convolutions = [{"block": "conv", "channels": count} for count in channels]
    return Architecture.from_data(
        {"input": [3, side, side], "layers": [*convolutions, "classifier"]}
    )


NETWORKS: dict[str, Architecture | str] = {
    "1024px": plain(1024, 16, 16),
    "448px": plain(448, 16, 16),
    "4096ch": plain(16, 4096),
    "16384ch": plain(16, 16_384),
    "vgg16": "torchvision:vgg16",
    "vit-b": "timm:vit_base_patch16_224",
}


def heatmap(method: Method, model: Model) -> Work:
    def stop_early(done: float) -> None:
        if done > WATCHED_SHARE:
            raise EnoughError

    def run() -> None:
        ClassExplainer(model, PHOTO).explain(method=method, progress=stop_early)

    return memory.heatmap_bytes(model, method, default_layer(model)), run


def check(model: Model) -> Work:
    def run() -> None:
        explainer = ClassExplainer(model, PHOTO)
        faithfulness.check(explainer, explainer.heatmap())

    faithfulness.PERCENTILES = (80,)  # type: ignore[assignment]  # the largest system to solve
    faithfulness.RANDOM_MAPS = 1
    return memory.faithfulness_bytes(model, GRAD_CAM, default_layer(model)), run


def maps(model: Model) -> Work:
    def run() -> object:
        layers = feature_maps(model, PHOTO).by_layer.values()
        widest = max(layers, key=lambda one: one.layer.channels)
        return widest.groups(0.8), widest.tiles(), [one.correlations.nearest for one in layers]

    return memory.maps_bytes(model), run


def depth(model: Model) -> Work:
    estimate = memory.correlation_bytes(model, memory.batch_size(model))
    return estimate, lambda: [one.figures() for one in correlations_of(model, photo_batch())]


def between(model: Model) -> Work:
    return memory.cka_bytes(model, model), lambda: cka(model, model, photo_batch())


def explore(model: Model) -> Work:
    """Asks for everything at once: a block, a channel's twins, its switch and its study."""
    first, *_, last = list(plan_of(model).layers) * 2
    request = Request(block=first, channel=(last, 0), off=((last, 0),))

    def run() -> None:
        Explorer(PHOTO).scene(model, request)
        ChannelStudy(model, last, 0, photo_batch()[:2]).advance(model, 3)

    return scene_bytes(model), run


VIEWS: dict[str, Callable[[Model], Work]] = {
    **{name: partial(heatmap, method) for name, method in METHODS.items()},
    "check": check,
    "maps": maps,
    "depth": depth,
    "between": between,
    "explore": explore,
}


def measure(case: str) -> tuple[int, int | None]:
    """Returns the estimate, and how far the process grew from before the network was built."""
    network, view = case.split("/")
    before = _status("VmRSS")
    estimate, run = VIEWS[view](Model.untrained(Blueprint.of(NETWORKS[network])))
    if estimate > Quota().memory:
        return estimate, None
    Path("/proc/self/clear_refs").write_text("5")
    with suppress(EnoughError):
        run()
    return estimate, _status("VmHWM") - before


def _status(field: str) -> int:
    (kilobytes,) = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kilobytes)


def main(*cases: str) -> None:
    targets = Targets()
    cases = cases or tuple(f"{network}/{view}" for network in NETWORKS for view in VIEWS)
    for case in cases:
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            estimate, peak = pool.submit(measure, case).result()
        if peak is None:
            targets.note(f"{case}: refused, at an estimated", estimate / GIGABYTE, "GB")
        else:
            what = f"{case}, estimated at {estimate / GIGABYTE:.2f} GB"
            targets.at_most(what, peak / GIGABYTE, Quota().memory_gb, "GB")
    targets.exit()


if __name__ == "__main__":
    explain.warm_up()
    main(*sys.argv[1:])
