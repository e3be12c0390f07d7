"""A runnable ONNX file. The exporter is not thread-safe, so only workers call this."""

import json
import logging
import os
import warnings
from typing import Any

import torch

from convscope.errors import InputError, first_line
from convscope.model import Model

INPUT_NAME = "images"
STEPS = (
    "Turn the image upright by its EXIF orientation, lay it on white, and convert it to RGB.",
    "Resize all of it to the height and width of `shape`, with Pillow's BILINEAR filter.",
    "If `shape` has one channel, convert it to Pillow's mode L.",
    "Divide by 255, subtract `mean` and divide by `std`.",
    "Order it as batch, channels, height, width. The softmax of `logits` gives probabilities.",
)


def onnx_bytes(model: Model) -> bytes:
    """One file with a free batch size, whose metadata holds the labels and the preprocessing."""
    example = torch.zeros(2, *model.blueprint.shape)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    fast_convolutions = torch.backends.mkldnn.enabled
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                model.module,
                (example,),
                input_names=[INPUT_NAME],
                output_names=["logits"],
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = first_line(error.__cause__ or error)
        raise InputError(f"`{model.blueprint.name}` cannot be written as ONNX: {reason}") from None
    finally:
        torch.backends.mkldnn.enabled = fast_convolutions
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.graph.metadata_props.clear()
    program.model.metadata_props["labels"] = json.dumps(model.labels)
    preprocessing = model.preprocessing.model_dump() | {"steps": STEPS}
    program.model.metadata_props["preprocessing"] = json.dumps(preprocessing)
    return program.model_proto.SerializeToString()


def onnx_session(content: bytes, threads: int = 0) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
