"""Scoring a network on a split."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from convscope.data.dataset import Split
from convscope.data.preprocessing import Preprocessing
from convscope.model import first_output
from convscope.tasks.protocol import Score

PIXELS_A_BATCH = 2**17  # small enough to stay in the CPU's cache


def batch_size(preprocessing: Preprocessing) -> int:
    return max(4, PIXELS_A_BATCH // (preprocessing.shape[1] * preprocessing.shape[2]))


def logits_on(
    network: Callable[[Tensor], Tensor | tuple[Tensor, ...]],
    split: Split,
    preprocessing: Preprocessing,
    device: torch.device | str = "cpu",
) -> Tensor:
    parts = []
    with torch.no_grad():
        for part in split.batches(batch_size(preprocessing)):
            images = preprocessing.batch(part.images).to(device, memory_format=torch.channels_last)
            parts.append(first_output(network(images)).float().cpu())
    return torch.cat(parts)


def score(logits: Tensor, split: Split) -> Score:
    labels = torch.tensor(split.labels)
    hits = (logits.argmax(1) == labels).numpy()
    return Score(F.cross_entropy(logits, labels).item(), {"accuracy": float(hits.mean())}, hits)
