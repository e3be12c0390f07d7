"""One batch's gradients."""

import copy
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn

from convscope.internals.torch import add_each
from convscope.tasks.protocol import Batch, Objective
from convscope.training.backends import Backend
from convscope.training.structure import statistics_kept


class Gradients:
    """Computes a batch in one piece, or in two shards on copies that share their weights.

    Small layers use two cores poorly, so a shard a core is faster. The result is the same
    whether the shards run side by side or in turn, so a run can take a core that comes free.
    """

    def __init__(
        self, network: nn.Module, objective: Objective, backend: Backend, shards: int = 1
    ) -> None:
        self.backend = backend
        self.objective = objective
        self.parameters = list(network.parameters())
        shared = {id(parameter): parameter for parameter in self.parameters}
        self.networks = [
            network,
            *(copy.deepcopy(network, dict(shared)) for _ in range(shards - 1)),
        ]
        self._helper = ThreadPoolExecutor(
            1, initializer=_use_threads, initargs=(torch.get_num_threads(),)
        )

    def compute(self, batch: Batch, parallel: bool = False) -> tuple[Tensor, Tensor]:
        """Sets `grad` on the parameters that learn, and returns the mean loss and merit."""
        learning = [parameter for parameter in self.parameters if parameter.requires_grad]
        first, *rest = (
            (network, shard, len(shard) / len(batch), learning)
            for network, shard in zip(self.networks, batch.shards(len(self.networks)), strict=True)
        )
        pending = [self._helper.submit(self._shard, *work) for work in rest if parallel]
        totals = self._shard(*first)
        for other in [job.result() for job in pending] or [self._shard(*work) for work in rest]:
            totals = add_each(totals, other)
        for parameter in self.parameters:
            parameter.grad = None
        for parameter, gradient in zip(learning, totals[2:], strict=True):
            # Fused optimisers read a gradient in its parameter's memory order, unchecked.
            alike = gradient.stride() == parameter.stride()
            parameter.grad = gradient if alike else torch.empty_like(parameter).copy_(gradient)
        return totals[0], totals[1]

    def _shard(
        self,
        network: nn.Module,
        shard: Batch,
        share: float,
        learning: list[nn.Parameter],
    ) -> list[Tensor]:
        with self.backend.autocast():
            result = network(shard.images)
        loss, merit = (share * figure for figure in self.objective(result, shard))
        return [
            loss.detach(),
            merit.detach(),
            *torch.autograd.grad(loss, learning, materialize_grads=True),
        ]

    def sharpen(self, batch: Batch, parallel: bool, radius: float) -> None:
        """Replaces the gradients by those at the worst nearby weights.

        Foret et al., "Sharpness-Aware Minimization", 2021.
        """
        learning = {p: p.grad for p in self.parameters if p.grad is not None}
        scale = radius / (nn.utils.get_total_norm(learning.values()) + 1e-12)
        before = [parameter.detach().clone() for parameter in learning]
        for parameter, gradient in learning.items():
            parameter.data.add_(gradient * scale)
        with statistics_kept(self.networks[0]):
            self.compute(batch, parallel)
        for parameter, value in zip(learning, before, strict=True):
            parameter.data.copy_(value)

    def clip(self, ratio: float) -> None:
        """Brock et al., "High-Performance Large-Scale Image Recognition Without Normalization"."""
        from timm.utils import adaptive_clip_grad  # slow to import, and seldom needed

        adaptive_clip_grad(self.parameters, ratio)

    def close(self) -> None:
        self._helper.shutdown()


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call would otherwise reset what is set below
    torch.set_num_threads(count)
