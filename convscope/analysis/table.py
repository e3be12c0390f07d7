"""torchinfo's table of nested modules, with our MACs in place of its mult-adds."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import torchinfo
from torch import nn
from torch.nn.utils import prune

from convscope.analysis.calls import module_calls
from convscope.architecture import Shape
from convscope.model import Blueprint
from convscope.sources.skeletons import example_input

MAX_DEPTH = 6


@dataclass(frozen=True)
class Row:
    name: str
    kind: str
    depth: int
    shape: Shape
    kernel: Shape
    params: int
    macs: int


def layer_table(blueprint: Blueprint, depth: int) -> list[Row]:
    """A row's figures include those of the rows nested in it."""
    return [row for row in _all_rows(blueprint) if row.depth <= depth]


@lru_cache(maxsize=32)
def _all_rows(blueprint: Blueprint) -> tuple[Row, ...]:
    calls = module_calls(blueprint)
    network = blueprint.skeleton()
    _remove_masks(network)
    names = {module: name for name, module in network.named_modules()}
    inputs = [example_input(network, blueprint.shape)]
    statistics = torchinfo.summary(network, input_data=inputs, depth=MAX_DEPTH, verbose=0)
    seen: Counter[str] = Counter()
    rows = []
    for info in statistics.summary_list[1:]:
        name = names[info.module]
        if name in calls:
            own = calls[name][seen[name] : seen[name] + 1]
        else:  # a list that is never called itself stands for its members
            members = (f"{name}.{child}" for child, _ in info.module.named_children())
            own = (
                [] if seen[name] else [call for member in members for call in calls.get(member, [])]
            )
        if own:
            kernel = info.kernel_size or ()
            sides = (kernel, kernel) if isinstance(kernel, int) else tuple(kernel)
            params = 0 if seen[name] else sum(p.numel() for p in info.module.parameters())
            shape = tuple(info.output_size[1:])
            macs = sum(call.macs for call in own)
            rows.append(Row(name, info.class_name, info.depth, shape, sides, params, macs))
        seen[name] += 1
    return tuple(rows)


def _remove_masks(network: nn.Module) -> None:
    """torchinfo adds up the masks of `torch.nn.utils.prune`, which a skeleton has no values for."""
    for name, _ in list(network.named_buffers()):
        path, _dot, tensor = name.rpartition(".")
        if tensor.endswith("_mask"):
            with suppress(ValueError):  # it is another kind of mask
                prune.remove(network.get_submodule(path), tensor.removesuffix("_mask"))
