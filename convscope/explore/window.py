"""The real numbers of a convolution's sliding window, for one output channel."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor
from torch.nn import functional as F

from convscope.analysis.operations import Operation, Value
from convscope.explore.encoding import rounded
from convscope.explore.links import windows_of

MOST_CELLS = 32  # along each side; of a larger map the middle is shown
LARGEST_KERNEL = 11


def sliding_window(
    operation: Operation, tensors: Mapping[Value, Tensor], channel: int
) -> dict[str, Any] | None:
    """Splits a channel into the share of the input channel that matters most, and the rest."""
    source, weight = (tensors[value] for value in operation.inputs[:2])
    output = tensors[operation.outputs[0]][0, channel]
    if output.numel() == 1 or max(weight.shape[2:]) > LARGEST_KERNEL:
        return None
    down, across = windows_of(operation)
    filters, inputs = weight.shape[:2]
    first = channel // (filters // operation.settings.get("groups", 1)) * inputs
    margins = (across.padding, across.extent, down.padding, down.extent)
    padded = F.pad(source[0, first : first + inputs], margins)
    corner = []
    for axis, window in enumerate((down, across)):
        count = min(MOST_CELLS, output.shape[axis])
        start = (output.shape[axis] - count) // 2
        read = (count - 1) * window.stride + window.extent
        output = output.narrow(axis, start, count)
        padded = padded.narrow(axis + 1, start * window.stride, read)
        corner.append(start)
    stride = (down.stride, across.stride)
    dilation = (down.dilation, across.dilation)
    shares = F.conv2d(padded, weight[channel][:, None], None, stride, 0, dilation, inputs)
    best = int(shares.flatten(1).std(1).argmax())
    return {
        "channel": channel,
        "inputChannel": first + best,
        "others": inputs - 1,
        "bias": len(operation.inputs) > 2,
        "stride": stride,
        "dilation": dilation,
        "corner": corner,
        "input": rounded(padded[best]),
        "kernel": rounded(weight[channel, best]),
        "share": rounded(shares[best]),
        "rest": rounded(output - shares[best]),
        "output": rounded(output),
    }
