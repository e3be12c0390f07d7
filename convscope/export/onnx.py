"""A runnable ONNX file. The exporter is not thread-safe, so only workers call this."""

import json
import logging
import warnings

import onnx
import torch
from torch import Tensor, nn

from convscope.data.letterbox import GROUND
from convscope.errors import InputError, first_line
from convscope.model import Model
from convscope.tasks.detection.decoding import CONFIDENCE, MOST_OBJECTS, SUPPRESSION_IOU

INPUT_NAME = "images"
STEPS = (
    "Turn the image upright by its EXIF orientation, lay it on white, and convert it to RGB.",
    "Resize all of it to the height and width of `shape`, with Pillow's BILINEAR filter.",
    "If `shape` has one channel, convert it to Pillow's mode L.",
    "Divide by 255, subtract `mean` and divide by `std`.",
    "Order it as batch, channels, height, width. The softmax of `logits` gives probabilities.",
)
DETECTOR_STEPS = (
    STEPS[0],
    "Resize it with Pillow's BILINEAR filter, keeping its proportions, until it just fits the "
    f"height and width of `shape`. Lay it in the middle of a grey ground of value {GROUND}.",
    *STEPS[2:4],
    "Order it as batch, channels, height, width. For every cell, `boxes` holds left, top, right "
    "and bottom in pixels of this input, and `scores` each class's probability.",
    f"Each row of `selected` is an object surer than {CONFIDENCE}: its image, class and cell.",
)


class _BoxesAndScores(nn.Module):
    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        boxes, logits, *_ = self.detector(images)
        pixels = boxes.new_tensor([images.shape[3], images.shape[2]] * 2)
        return boxes * pixels, logits.sigmoid().transpose(1, 2)


def onnx_bytes(model: Model) -> bytes:
    """One file with a free batch size, whose metadata holds the labels and the preprocessing."""
    example = torch.zeros(2, *model.blueprint.shape)
    detects = model.blueprint.task == "detection"
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    fast_convolutions = torch.backends.mkldnn.enabled
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _BoxesAndScores(model.module).eval() if detects else model.module,
                (example,),
                input_names=[INPUT_NAME],
                output_names=["boxes", "scores"] if detects else ["logits"],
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
    preprocessing = model.preprocessing.model_dump() | {
        "steps": DETECTOR_STEPS if detects else STEPS
    }
    program.model.metadata_props["preprocessing"] = json.dumps(preprocessing)
    proto = program.model_proto
    if detects:
        _add_suppression(proto.graph)
    return proto.SerializeToString()


def _add_suppression(graph: onnx.GraphProto) -> None:
    """PyTorch cannot export suppression over a free number of images, and ONNX has the operator."""
    helper, kinds = onnx.helper, onnx.TensorProto
    settings = [
        helper.make_tensor("most_objects", kinds.INT64, [1], [MOST_OBJECTS]),
        helper.make_tensor("suppression_iou", kinds.FLOAT, [1], [SUPPRESSION_IOU]),
        helper.make_tensor("confidence", kinds.FLOAT, [1], [CONFIDENCE]),
    ]
    inputs = ["boxes", "scores", *(setting.name for setting in settings)]
    graph.initializer.extend(settings)
    graph.node.append(helper.make_node("NonMaxSuppression", inputs, ["selected"]))
    graph.output.append(helper.make_tensor_value_info("selected", kinds.INT64, ["objects", 3]))
