"""Latency, measured in a worker while nothing trains, and kept in the workspace."""

import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
from filelock import FileLock, Timeout

from convscope.analysis.latency import Timing, time_calls, time_layers, time_module
from convscope.analysis.summary import summarise
from convscope.errors import InputError
from convscope.export.onnx import INPUT_NAME, onnx_bytes, onnx_session
from convscope.jobs.local import LocalWorkers
from convscope.jobs.protocol import Event, File, Orders
from convscope.model import Blueprint, Model
from convscope.validation import Frozen
from convscope.workspace import Status, Workspace

THREADS = 1  # the same on every machine, and undisturbed by the app on another core


class Latency(Frozen):
    pytorch: Timing
    onnx: Timing | None
    layers_ms: dict[str, float]


@dataclass(frozen=True)
class LatencyJob:
    blueprint: Blueprint
    with_onnx: bool

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        torch.set_num_threads(THREADS)
        model, image = Model.untrained(self.blueprint), torch.randn(1, *self.blueprint.shape)
        names = [layer.id for layer in summarise(self.blueprint).layers]
        pytorch, layers = (
            time_module(model.module, [image], 0.5),
            time_layers(model.module, names, image),
        )
        onnx = None
        if self.with_onnx:
            session = onnx_session(onnx_bytes(model), THREADS)
            onnx = time_calls(partial(session.run, None, {INPUT_NAME: image.numpy()}), 0.5)
        latency = Latency(pytorch=pytorch, onnx=onnx, layers_ms=layers)
        yield File("latency", latency.model_dump_json().encode())


def quiet_lock(workspace: Workspace, patience: float = 0) -> FileLock:
    """Held while something is timed. No run of any process starts without it."""
    return FileLock(workspace.folder / "timing.lock", timeout=patience)


def time_quietly(
    workspace: Workspace, workers: LocalWorkers, blueprint: Blueprint, *, with_onnx: bool
) -> Latency:
    busy = InputError("Timing needs idle cores. Try again when training has ended.")
    try:
        with quiet_lock(workspace, patience=30):
            if any(run.status is Status.RUNNING for run in workspace.runs.active()):
                raise busy
            files = workers.files_from(LatencyJob(blueprint, with_onnx))
    except Timeout:
        raise busy from None
    return Latency.model_validate_json(files["latency"])


def measure_latency(workspace: Workspace, workers: LocalWorkers, blueprint: Blueprint) -> Latency:
    latency = time_quietly(workspace, workers, blueprint, with_onnx=True)
    workspace.latencies.put(_machine() + blueprint.structure, latency.model_dump_json())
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
