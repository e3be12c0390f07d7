"""A runnable ONNX file. The exporter is not thread-safe, so only workers call this."""

import json
import logging
import warnings
from contextlib import redirect_stderr
from io import StringIO
from typing import Any

import torch

from convscope.data.letterbox import GROUND
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError, first_line
from convscope.model import Model
from convscope.tasks import task_of

INPUT_NAME = "images"
DEPTH = "Scale a 16-bit or float image so that `value_range` runs from 0 to 255, clip and round."
UPRIGHT = "Turn the image upright by its EXIF orientation, lay it on white, and convert it to RGB."
RESIZE = "Resize all of it to the height and width of `shape`, with Pillow's BILINEAR filter."
LETTERBOX = (
    "Resize it with Pillow's BILINEAR filter, keeping its proportions, until it just fits the "
    f"height and width of `shape`. Lay it in the middle of a grey ground of value {GROUND}."
)
CROP = (
    "Resize it with Pillow's BILINEAR filter, keeping its proportions, until it just covers the "
    "height and width of `shape` divided by `crop`. Keep the middle, of the size of `shape`."
)
NORMALISE = (
    "If `shape` has one channel, convert it to Pillow's mode L.",
    "Divide by 255, subtract `mean` and divide by `std`.",
)


def onnx_bytes(model: Model) -> bytes:
    """One file whose metadata holds the labels and the preprocessing.

    Its batch size is free, unless the network's code fixes it, as `len(x)` does. Then it is 1.
    """
    form = task_of(model.blueprint).onnx
    program = _export(model, batch=2)
    if isinstance(program.model.graph.inputs[0].shape[0], int):
        program = _export(model, batch=1)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.graph.metadata_props.clear()
    program.model.metadata_props["labels"] = json.dumps(model.labels)
    steps = (
        *([DEPTH] if model.preprocessing.value_range else []),
        UPRIGHT,
        _resizing(model.preprocessing),
        *NORMALISE,
        *form.steps,
    )
    preprocessing = model.preprocessing.model_dump() | {"steps": steps}
    program.model.metadata_props["preprocessing"] = json.dumps(preprocessing)
    proto = program.model_proto
    form.finish(proto.graph)
    return proto.SerializeToString()


def _resizing(preprocessing: Preprocessing) -> str:
    if preprocessing.crop:
        return CROP
    return LETTERBOX if preprocessing.letterbox else RESIZE


def _export(model: Model, batch: int) -> Any:
    form = task_of(model.blueprint).onnx
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    fast_convolutions = torch.backends.mkldnn.enabled
    try:
        # A failed export prints its graph.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(StringIO()):
            return torch.onnx.export(
                form.wrap(model.module).eval(),
                (torch.zeros(batch, *model.blueprint.shape),),
                input_names=[INPUT_NAME],
                output_names=form.outputs,
                dynamic_shapes=({0: torch.export.Dim("batch")},) if batch > 1 else None,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = first_line(error.__cause__ or error)
        if "data-dependent" in reason:
            reason = "what it computes depends on its tensors' values, as with `.item()` or `if`."
        raise InputError(f"`{model.blueprint.name}` cannot be written as ONNX: {reason}") from None
    finally:
        torch.backends.mkldnn.enabled = fast_convolutions
