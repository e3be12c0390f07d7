"""Latency, measured in a worker while nothing trains, and kept in the workspace."""

import platform
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from filelock import FileLock, Timeout

from convscope.analysis.latency import Timing, time_calls, time_layers, time_module
from convscope.analysis.summary import summarise
from convscope.errors import InputError
from convscope.export.onnx import INPUT_NAME, onnx_bytes
from convscope.jobs.protocol import Event, File, Orders
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint, Model
from convscope.transforms.runtime import OnnxNetwork, onnx_session
from convscope.validation import Frozen
from convscope.workspace import Run, Workspace
from convscope.workspace.lookup import blueprint_of, require_finished
from convscope.workspace.run import WEIGHTS

THREADS = 1  # the same on every machine, and undisturbed by the app on another core


class Latency(Frozen):
    pytorch: Timing | None = None  # none for an INT8 model
    onnx: Timing | None = None
    layers_ms: dict[str, float] = {}
    file_bytes: int | None = None  # of the ONNX file that was timed
    zipped_bytes: int | None = None


@dataclass(frozen=True)
class LatencyJob:
    blueprint: Blueprint
    with_onnx: bool
    weights: bytes | None = None

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        torch.set_num_threads(THREADS)
        blueprint, weights = self.blueprint, self.weights
        model = Model.from_weights(blueprint, weights) if weights else Model.untrained(blueprint)
        image, figures = torch.randn(1, *blueprint.shape), dict[str, Any]()
        if isinstance(model.module, OnnxNetwork):
            figures |= _of_file(model.module.content, image)
        else:
            names = [layer.id for layer in summarise(blueprint).layers]
            figures["pytorch"] = time_module(model.module, [image], 0.5)
            figures["layers_ms"] = time_layers(model.module, names, image)
            if self.with_onnx:
                figures |= _of_file(onnx_bytes(model), image)
        yield File("latency", Latency(**figures).model_dump_json().encode())


def _of_file(content: bytes, image: torch.Tensor) -> dict[str, Any]:
    session = onnx_session(content, THREADS)
    return {
        "onnx": time_calls(partial(session.run, None, {INPUT_NAME: image.numpy()}), 0.5),
        "file_bytes": len(content),
        "zipped_bytes": len(zlib.compress(content)),
    }


def quiet_lock(workspace: Workspace, patience: float = 0) -> FileLock:
    """Held while something is timed. No run of any process starts without it."""
    return FileLock(workspace.home / "timing.lock", timeout=patience)


def time_quietly(
    workspace: Workspace,
    workers: LocalWorkers,
    blueprint: Blueprint,
    *,
    with_onnx: bool,
    weights: bytes | None = None,
) -> Latency:
    busy = InputError("Timing needs idle cores. Try again when training has ended.")
    try:
        with quiet_lock(workspace, patience=30):
            if workspace.machine_is_busy():
                raise busy
            files = workers.files_from(LatencyJob(blueprint, with_onnx, weights))
    except Timeout:
        raise busy from None
    return Latency.model_validate_json(files["latency"])


def measure_latency(workspace: Workspace, workers: LocalWorkers, what: Blueprint | Run) -> Latency:
    """A run is timed with its own weights, which an INT8 model cannot do without."""
    weights = None
    if isinstance(what, Run):
        require_finished(what)
        weights = workspace.runs.read(what.id, WEIGHTS)
        what = blueprint_of(workspace, what)
    latency = time_quietly(workspace, workers, what, with_onnx=True, weights=weights)
    workspace.latencies.put(_machine() + what.structure, latency.model_dump_json())
    return latency


def known_latencies(workspace: Workspace) -> dict[str, Latency]:
    """By structure. Figures from another machine or PyTorch are left out."""
    machine = _machine()
    return {
        key.removeprefix(machine): Latency.model_validate_json(text)
        for key, text in workspace.latencies.all().items()
        if key.startswith(machine)
    }


def _machine() -> str:
    return f"{platform.node()} {platform.machine()} {torch.__version__} "
