"""Latency, measured in a worker while nothing trains, and kept in the workspace."""

import platform
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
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
ROUND_SECONDS = 0.3
LOCK_SECONDS = 30


class BusyMachine(InputError):
    """No latency could be measured now. It is worth trying again later."""


class Latency(Frozen):
    pytorch: Timing | None = None  # none for an INT8 model
    onnx: Timing | None = None
    layers_ms: dict[str, float] = {}
    file_bytes: int | None = None  # of the ONNX file that was timed
    zipped_bytes: int | None = None

    @property
    def disturbed(self) -> bool:
        return any(timing.disturbed for timing in (self.pytorch, self.onnx) if timing)

    @property
    def is_timed(self) -> bool:
        return bool(self.onnx or self.pytorch)

    def trusted(self) -> "Latency":
        """Only the sizes, which are exact, if the times were disturbed."""
        sizes = Latency(file_bytes=self.file_bytes, zipped_bytes=self.zipped_bytes)
        return sizes if self.disturbed else self


@dataclass(frozen=True)
class LatencyJob:
    blueprint: Blueprint
    with_onnx: bool
    weights: bytes | None = None

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        torch.set_num_threads(THREADS)
        blueprint = self.blueprint
        weights = self.weights
        model = Model.from_weights(blueprint, weights) if weights else Model.untrained(blueprint)
        image = torch.randn(1, *blueprint.shape)
        figures: dict[str, Any] = {}
        if isinstance(model.module, OnnxNetwork):
            figures |= _of_file(model.module.content, image)
        else:
            names = summarise(blueprint).module_names
            figures["pytorch"] = time_module(model.module, [image], ROUND_SECONDS)
            figures["layers_ms"] = time_layers(model.module, names, image)
            if self.with_onnx:
                with suppress(InputError):  # a network with no ONNX form still has its PyTorch time
                    figures |= _of_file(onnx_bytes(model), image)
        yield File("latency", Latency(**figures).model_dump_json().encode())


def _of_file(content: bytes, image: torch.Tensor) -> dict[str, Any]:
    session = onnx_session(content, THREADS)
    call = partial(session.run, None, {INPUT_NAME: image.numpy()})
    return {
        "onnx": time_calls(call, ROUND_SECONDS),
        "file_bytes": len(content),
        "zipped_bytes": len(zlib.compress(content)),
    }


def quiet_lock(workspace: Workspace, patience: float = 0) -> FileLock:
    """Held while something is timed. No run of any process starts without it."""
    return FileLock(workspace.home / "timing.lock", timeout=patience)


def time_quietly(
    workspace: Workspace, workers: LocalWorkers, blueprint: Blueprint, *, with_onnx: bool
) -> Latency:
    """Times an untrained network, and keeps nothing. Raises `BusyMachine` if it is disturbed."""
    return _undisturbed(_run_alone(workspace, workers, LatencyJob(blueprint, with_onnx)))


def measure_latency(workspace: Workspace, workers: LocalWorkers, what: Blueprint | Run) -> Latency:
    """Times a network, and keeps the figures in place of any earlier ones.

    A run is timed with its own weights, which an INT8 model cannot do without. If the timing is
    disturbed, this raises `BusyMachine`: earlier figures then stay, or else only sizes are kept.
    """
    weights = None
    if isinstance(what, Run):
        require_finished(what)
        weights = workspace.runs.require(what.id, WEIGHTS)
        what = blueprint_of(workspace, what)
    latency = _run_alone(workspace, workers, LatencyJob(what, True, weights))
    key = _machine() + what.structure
    if not latency.disturbed or workspace.latencies.get(key) is None:
        workspace.latencies.put(key, latency.trusted().model_dump_json(exclude_defaults=True))
    return _undisturbed(latency)


def known_latencies(workspace: Workspace) -> dict[str, Latency]:
    """By structure. Figures from another machine or PyTorch, and disturbed times, are left out."""
    machine = _machine()
    return {
        key.removeprefix(machine): Latency.model_validate_json(text).trusted()
        for key, text in workspace.latencies.all().items()
        if key.startswith(machine)
    }


def _run_alone(workspace: Workspace, workers: LocalWorkers, job: LatencyJob) -> Latency:
    busy = BusyMachine("Timing needs idle cores. Try again when training has ended.")
    try:
        with quiet_lock(workspace, patience=LOCK_SECONDS):
            if workspace.machine_is_busy():
                raise busy
            files = workers.files_from(job)
    except Timeout:
        raise busy from None
    return Latency.model_validate_json(files["latency"])


def _undisturbed(latency: Latency) -> Latency:
    if latency.disturbed:
        raise BusyMachine(
            "Other programs kept interrupting the timing, so no latency was kept. "
            "Close them or wait for them, and measure again."
        )
    return latency


def _machine() -> str:
    return f"{platform.node()} {platform.machine()} {torch.__version__} "
