"""The job that writes ONNX."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import safetensors.torch

from convscope.export.onnx import onnx_bytes
from convscope.jobs.local import LocalWorkers
from convscope.jobs.protocol import Event, File, Orders
from convscope.model import Blueprint, Model, weights_of


@dataclass(frozen=True)
class OnnxJob:
    blueprint: Blueprint
    weights: bytes

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        yield File("onnx", onnx_bytes(Model.from_weights(self.blueprint, self.weights)))


def export_onnx(workers: LocalWorkers, model: Model) -> bytes:
    job = OnnxJob(model.blueprint, safetensors.torch.save(weights_of(model.module)))
    return workers.files_from(job)["onnx"]
