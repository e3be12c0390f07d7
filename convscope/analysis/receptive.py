"""How many pixels of the input, top to bottom, can reach one value of a layer."""

import math
from typing import Any

from convscope.analysis.operations import Operation, Trace, trace_part
from convscope.architecture import Fit
from convscope.architecture.layers import INPUT, split_link

Field = tuple[float, float]  # its height, and the distance between neighbours, in input pixels
WHOLE = (math.inf, 1.0)
WINDOWED = ("conv2d", "max_pool2d", "avg_pool2d", "lp_pool2d", "unfold")
# These mix positions that are arbitrarily far apart.
GLOBAL = (
    "adaptive_avg_pool2d",
    "adaptive_max_pool2d",
    "scaled_dot_product_attention",
    "deform_conv2d",
    "multi_head_attention_forward",
    "group_norm",
)


def receptive_fields(fitted: Fit) -> dict[str, float]:
    """Maps each layer's id to its receptive field: infinite if it pools or attends globally."""
    fields: dict[str, Field] = {INPUT: (1, 1)}
    for step in fitted.steps:
        if step.parts:
            given = [fields[split_link(link)[0]] for link in step.sources]
            for part in step.parts:
                given = [_field_after_block(trace_part(part), given)]
            fields[step.id] = given[0] if len(step.shape) == 3 else WHOLE
    return {name: height for name, (height, _) in fields.items() if name != INPUT}


def _field_after_block(trace: Trace, given: list[Field]) -> Field:
    fields = {value.name: field for value, field in zip(trace.inputs, given, strict=True)}
    for operation in trace.operations:
        widest = max(fields[value.name] for value in operation.inputs if not value.stored)
        fields |= dict.fromkeys(
            (v.name for v in operation.outputs), _field_after(operation, widest)
        )
    return fields[trace.outputs[0].name]


def _field_after(operation: Operation, field: Field) -> Field:
    height, jump = field
    settings = operation.settings
    before = operation.inputs[0].shape
    after = operation.outputs[0].shape
    if operation.kind in WINDOWED and (operation.kind == "conv2d" or "kernel_size" in settings):
        kernel = _first(settings.get("kernel_size") or operation.inputs[1].shape[2])
        stride = _first(settings.get("stride", kernel if "pool" in operation.kind else 1))
        return height + (kernel - 1) * _first(settings.get("dilation", 1)) * jump, jump * stride
    if operation.kind in ("interpolate", "pixel_shuffle"):
        return height, jump * before[2] / after[2]
    pools_rows = operation.kind in ("mean", "amax", "sum") and len(before) == 4
    if operation.kind in GLOBAL or (pools_rows and after[-2:] != before[-2:]):
        return WHOLE
    if operation.kind in ("matmul", "bmm") and len(before) == 3:
        return WHOLE
    return field


def _first(value: Any) -> int:
    return value if isinstance(value, int) else value[0]
