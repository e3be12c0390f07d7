"""GoogLe2Net's unstructured pruning of the passages between branches."""

import torch
from torch import Tensor, nn

from convscope.blocks.resfri import ResFRI
from convscope.training.callbacks import Callback


class PassagePruning:
    """Holds the smallest of each passage's first weights at zero.

    A run's first weights follow from its seed or its parent, so a resumed run finds the same
    masks again, and an extended one finds its parent's zeros. The weights themselves are zeroed,
    since they are what the shards of a batch share.
    """

    name = "passages"

    def __init__(self, shares: dict[str, float], network: nn.Module) -> None:
        self._masks = {
            name: _smallest(network.get_parameter(name), share) for name, share in shares.items()
        }
        self.state = {
            name: {"weights": mask.numel(), "zeroed": int(mask.sum())}
            for name, mask in self._masks.items()
        }

    @torch.no_grad()
    def __call__(self, progress: float, network: nn.Module) -> None:
        for name, mask in self._masks.items():
            weight = network.get_parameter(name)
            self._masks[name] = mask.to(weight.device)
            weight.masked_fill_(self._masks[name], 0)


def passage_pruning(network: nn.Module) -> list[Callback]:
    """Nothing, unless the network has passages to prune."""
    shares = {
        f"{name}.passages.{inner}.weight": block.prune
        for name, block in network.named_modules()
        if isinstance(block, ResFRI) and block.prune
        for inner, conv in block.passages.named_modules()
        if isinstance(conv, nn.Conv2d)
    }
    return [PassagePruning(shares, network)] if shares else []


def _smallest(weight: Tensor, share: float) -> Tensor:
    ranks = weight.detach().abs().flatten().argsort(stable=True).argsort()
    return (ranks < round(share * weight.numel())).view(weight.shape)
