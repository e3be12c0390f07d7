"""Networks that exist only as an ONNX file."""

import os
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from convscope.errors import InputError, first_line

KEY = "onnx"  # the one tensor in an INT8 run's weights: the bytes of its file


def onnx_session(content: bytes, threads: int = 0) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


class OnnxNetwork(nn.Module):
    """Predicts through ONNX Runtime, and gives only the first output."""

    output_count = 1

    def __init__(self, content: bytes) -> None:
        super().__init__()
        self.content = content
        stored = torch.frombuffer(bytearray(content), dtype=torch.uint8)
        self.register_parameter(KEY, nn.Parameter(stored, requires_grad=False))

    @cached_property
    def session(self) -> Any:
        return onnx_session(self.content, threads=1)

    def forward(self, images: Tensor) -> Any:
        return self._outputs(images)[0]

    def _outputs(self, images: Tensor) -> list[Tensor]:
        """One image at a time, which is the size at which an imported file has been checked."""
        single = images.float().cpu().contiguous().numpy()[:, None]
        try:
            name = self.session.get_inputs()[0].name
            wanted = [output.name for output in self.session.get_outputs()[: self.output_count]]
            rows = [self.session.run(wanted, {name: image}) for image in single]
        except Exception as error:  # ONNX Runtime's errors have no common base
            reason = first_line(error)[:200]
            raise InputError(f"ONNX Runtime cannot run the INT8 network: {reason}") from None
        return [torch.from_numpy(np.concatenate(parts)) for parts in zip(*rows, strict=True)]

    def __deepcopy__(self, _: object) -> Self:
        """It holds nothing that could be changed, and a session cannot be copied."""
        return self


class OnnxDetector(OnnxNetwork):
    """Gives boxes and logits as the detection head does, without what only its loss reads."""

    output_count = 2

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        boxes, scores = self._outputs(images)
        pixels = boxes.new_tensor([images.shape[3], images.shape[2]] * 2)
        return boxes / pixels, scores.transpose(1, 2).logit(), torch.empty(0), torch.empty(0)
