"""The job that writes ONNX."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from convscope.export.onnx import onnx_bytes
from convscope.jobs.protocol import Event, File, Orders
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint, Model
from convscope.transforms.runtime import OnnxNetwork


@dataclass(frozen=True)
class OnnxJob:
    blueprint: Blueprint
    weights: bytes

    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]:
        yield File("onnx", onnx_bytes(Model.from_weights(self.blueprint, self.weights)))


def export_onnx(workers: LocalWorkers, model: Model) -> bytes:
    if isinstance(model.module, OnnxNetwork):
        return model.module.content
    job = OnnxJob(model.blueprint, model.weights())
    return workers.files_from(job)["onnx"]
