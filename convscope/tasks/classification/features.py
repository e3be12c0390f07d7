"""What a network's last linear layer sees of an image: its embedding."""

from collections.abc import Iterator
from contextlib import ExitStack

import torch
from torch import Tensor, nn

from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing
from convscope.model import Blueprint, first_output
from convscope.tasks.classification.metrics import batch_size, logits_on

BATCHES_A_CAST = 4  # autocast converts the weights anew each time that it is entered


def linear_head(network: nn.Module, shape: tuple[int, int, int]) -> nn.Linear | None:
    """The linear layer whose output is the prediction itself, if the network ends in one."""
    outputs: list[tuple[nn.Linear, Tensor]] = []
    device = next(network.parameters(), torch.empty(0)).device
    with ExitStack() as hooks, torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(
                    layer.register_forward_hook(lambda m, _, out: outputs.append((m, out)))
                )
        result = first_output(network.eval()(torch.zeros(2, *shape, device=device)))
    return next((layer for layer, output in outputs if output is result), None)


def learnable_head(blueprint: Blueprint, network: nn.Module | None = None) -> nn.Linear | None:
    """The last layer, if it can be fitted to embeddings. Without a `network`, the skeleton's."""
    head = linear_head(blueprint.skeleton() if network is None else network, blueprint.shape)
    return head if head is not None and head.bias is not None else None


def embeddings_on(
    network: nn.Module,
    head: nn.Linear | None,
    split: Split,
    preprocessing: Preprocessing,
    precision: str = "float32",
) -> Iterator[tuple[Tensor, Tensor]]:
    """Each batch's embeddings and logits. Without a `head`, the logits serve as both."""
    device = next(network.parameters()).device
    seen: list[Tensor] = []
    with ExitStack() as hooks:
        if head is not None:
            hooks.enter_context(head.register_forward_pre_hook(lambda _, x: seen.append(x[0])))
        for part in split.batches(BATCHES_A_CAST * batch_size(preprocessing)):
            with torch.autocast(device.type, torch.bfloat16, precision == "bfloat16"):
                logits = logits_on(network.eval(), part, preprocessing, device)
            yield (torch.cat(seen).float().cpu() if seen else logits), logits
            seen.clear()
