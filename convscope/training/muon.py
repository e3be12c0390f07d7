"""Muon for convolutions: each update is made nearly orthogonal.

Jordan et al., "Muon: An optimizer for hidden layers in neural networks", 2024. PyTorch's own
takes only matrices, and always works in bfloat16, which is very slow on many CPUs.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ROUNDS = 5


class Muon(torch.optim.Optimizer):
    """In a group with `free_scale` a norm follows, so each layer's weights are rescaled to a
    constant norm, and the learning rate alone sets the step size."""

    def __init__(
        self, groups: Iterable[dict[str, Any]], momentum: float, decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(groups, {"lr": 0.0, "free_scale": False})
        self.momentum = momentum
        self.decay = decay
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        # Layers of one shape are done together: the matrices are so small that calls dominate.
        alike: dict[torch.Size, list[tuple[Tensor, dict[str, Any]]]] = defaultdict(list)
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    alike[weight.shape].append((weight, group))
        for members in alike.values():
            updates = torch.stack([_rows(self._nesterov(weight)) for weight, _ in members])
            updates = orthogonalised(updates.to(self.dtype)).float()
            for (weight, group), update in zip(members, updates, strict=True):
                length = self.state[weight]["length"]
                if group["free_scale"]:
                    weight.mul_(length / weight.norm())
                elif self.decay:
                    weight.mul_(1 - group["lr"] * self.decay)
                turn = update.view(len(weight), *weight.shape[2:], -1).permute(0, 3, 1, 2)
                weight.addcmul_(turn, length, value=-group["lr"] / len(weight) ** 0.5)

    def _nesterov(self, weight: Tensor) -> Tensor:
        assert weight.grad is not None
        state = self.state[weight]
        if not state:
            state.update(velocity=torch.zeros_like(weight), length=weight.norm())
        torch.add(weight.grad, state["velocity"], alpha=self.momentum, out=state["velocity"])
        return weight.grad.add_(state["velocity"], alpha=self.momentum)


def _rows(weight: Tensor) -> Tensor:
    return weight.permute(0, 2, 3, 1).reshape(len(weight), -1)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Pushes every singular value of each matrix in a stack towards 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    a, b, c = NEWTON_SCHULZ
    for _ in range(ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return (x.mT if tall else x).contiguous()
