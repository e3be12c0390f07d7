"""A detector as ONNX: boxes in pixels, scores, and the objects that suppression leaves."""

from typing import TYPE_CHECKING

from torch import Tensor, nn

from convscope.tasks.detection.decoding import CONFIDENCE, MOST_OBJECTS, SUPPRESSION_IOU
from convscope.tasks.protocol import OnnxForm

if TYPE_CHECKING:
    from onnx import GraphProto

STEPS = (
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


def _add_suppression(graph: "GraphProto") -> None:
    """PyTorch cannot export suppression over a free number of images, and ONNX has the operator."""
    from onnx import TensorProto, helper

    settings = [
        helper.make_tensor("most_objects", TensorProto.INT64, [1], [MOST_OBJECTS]),
        helper.make_tensor("suppression_iou", TensorProto.FLOAT, [1], [SUPPRESSION_IOU]),
        helper.make_tensor("confidence", TensorProto.FLOAT, [1], [CONFIDENCE]),
    ]
    inputs = ["boxes", "scores", *(setting.name for setting in settings)]
    graph.initializer.extend(settings)
    graph.node.append(helper.make_node("NonMaxSuppression", inputs, ["selected"]))
    graph.output.append(
        helper.make_tensor_value_info("selected", TensorProto.INT64, ["objects", 3])
    )


ONNX_FORM = OnnxForm(
    outputs=("boxes", "scores"),
    steps=STEPS,
    wrap=_BoxesAndScores,
    finish=_add_suppression,
    shapes=lambda boxes, classes: [boxes, (classes, boxes[0])],
    float_decoding=True,  # in 8 bits, a box's sides would jump by pixels
)
