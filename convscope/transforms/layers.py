"""Changes to the shapes of layers. Neither can add weights, whatever it is asked.

Exported Python files hold these functions, so they import nothing but PyTorch.
"""

from typing import Any

from torch import nn


def narrow(network: nn.Module, name: str, inputs: int | None, outputs: int | None) -> None:
    """Leaves a layer fewer channels. A width of None stays as it is."""
    layer: Any = network.get_submodule(name)
    if isinstance(layer, nn.Conv2d) and layer.groups == 1:
        layer.in_channels = fewer(layer.in_channels, inputs)
        layer.out_channels = fewer(layer.out_channels, outputs)
    elif isinstance(layer, nn.Conv2d) and layer.groups == layer.in_channels == layer.out_channels:
        layer.groups = layer.in_channels = layer.out_channels = fewer(layer.groups, outputs)
    elif isinstance(layer, nn.Linear):
        layer.in_features = fewer(layer.in_features, inputs)
        layer.out_features = fewer(layer.out_features, outputs)
    elif isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
        layer.num_features = fewer(layer.num_features, outputs)
    else:
        raise ValueError(f"a {type(layer).__name__} like this cannot lose channels")
    for key in ("weight", "bias", "running_mean", "running_var"):
        if (tensor := getattr(layer, key, None)) is not None:
            kept = tensor.detach()[:outputs]
            kept = (kept[:, :inputs] if kept.dim() > 1 else kept).clone()
            setattr(layer, key, nn.Parameter(kept) if isinstance(tensor, nn.Parameter) else kept)


def fewer(width: int, wanted: int | None) -> int:
    if wanted is not None and wanted > width:
        raise ValueError(f"it has {width} channels, so it cannot keep {wanted}")
    return wanted or width


def factorise(network: nn.Module, name: str, rank: int) -> None:
    """Replaces a layer by two with `rank` channels between them. K×K becomes K×1 and 1×K."""
    layer: Any = network.get_submodule(name)
    if not is_factorisable(layer):
        raise ValueError(f"a {type(layer).__name__} like this cannot be factorised")
    rows, columns = matrix_shape(layer)
    if rank * (rows + columns) > rows * columns:
        raise ValueError(f"a rank of {rank} would add weights")
    outputs, inputs = layer.weight.shape[:2]
    bias = layer.bias is not None
    if isinstance(layer, nn.Linear):
        first: nn.Module = nn.Linear(inputs, rank, bias=False)
        second: nn.Module = nn.Linear(rank, outputs, bias)
    else:
        # The first takes the whole stride where the second has no neighbours to look at.
        late = layer.kernel_size[1] > 1 or layer.padding[1] > 0
        down, across = layer.stride
        first = nn.Conv2d(
            inputs, rank, (layer.kernel_size[0], 1), (down, 1 if late else across),
            (layer.padding[0], 0), (layer.dilation[0], 1), bias=False,
        )  # fmt: skip
        second = nn.Conv2d(
            rank, outputs, (1, layer.kernel_size[1]), (1, across if late else 1),
            (0, layer.padding[1]), (1, layer.dilation[1]), bias=bias,
        )  # fmt: skip
    network.set_submodule(name, nn.Sequential(first, second).train(layer.training))


def is_factorisable(layer: nn.Module) -> bool:
    if type(layer) is nn.Conv2d:
        padded_plainly = layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
        return layer.groups == 1 and padded_plainly
    return type(layer) is nn.Linear


def matrix_shape(layer: Any) -> tuple[int, int]:
    """The weights as a matrix, from inputs and kernel rows to outputs and kernel columns."""
    outputs, inputs, *kernel = layer.weight.shape
    height, width = kernel or (1, 1)
    return inputs * height, outputs * width
