"""The pass that computes embeddings for a new last layer. It can be stopped and resumed."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Self

import safetensors.torch
import torch
from torch import Tensor, nn

from convscope.data.dataset import Split
from convscope.jobs.progress import CHECKPOINT_SECONDS, REPORT_SECONDS
from convscope.jobs.protocol import Event, File, Orders, Update
from convscope.model import Blueprint
from convscope.tasks.classification.features import embeddings_on
from convscope.training.backends import Backend
from convscope.workspace.run import EMBEDDINGS

TRIAL_IMAGES = 4


@dataclass
class EmbeddingPass:
    precision: str
    parts: list[Tensor] = field(default_factory=list)
    seconds: float = 0

    @classmethod
    def begin(cls, network: nn.Module, blueprint: Blueprint, backend: Backend, wanted: str) -> Self:
        images = torch.zeros(TRIAL_IMAGES, *blueprint.shape, device=backend.device)

        def trial() -> None:
            with torch.no_grad(), backend.autocast():
                network.eval()(images.contiguous(memory_format=torch.channels_last))

        backend.choose_precision(wanted, trial)
        return cls(backend.precision)

    @classmethod
    def read(cls, content: bytes) -> Self:
        stored = safetensors.torch.load(content)
        seconds = stored.pop("seconds").item()
        ((precision, embeddings),) = stored.items()
        return cls(precision, [embeddings], seconds)

    def run(
        self,
        network: nn.Module,
        head: nn.Linear,
        splits: Sequence[Split],
        blueprint: Blueprint,
        orders: Callable[[], Orders],
    ) -> Generator[Event, None, Sequence[Tensor] | None]:
        """Returns each split's embeddings, or None if the run is stopped first.

        They are saved if it is stopped, or if they took long, so that a run goes on from there.
        """
        sizes = [len(split) for split in splits]
        started = time.perf_counter() - self.seconds
        done = done_before = sum(map(len, self.parts))
        report_at = 0.0
        for position, split in enumerate(splits):
            rest = split.take(slice(max(0, done_before - sum(sizes[:position])), None))
            batches = embeddings_on(network, head, rest, blueprint.preprocessing, self.precision)
            for embeddings, _ in batches:
                self.parts.append(embeddings)
                self.seconds = time.perf_counter() - started
                done += len(embeddings)
                if orders().stop:
                    yield self._file()
                    return None
                if time.monotonic() >= report_at:
                    report_at = time.monotonic() + REPORT_SECONDS
                    yield Update({"note": f"Computing features: {done:,} of {sum(sizes):,} images"})
        if done > done_before and (done_before or self.seconds > CHECKPOINT_SECONDS):
            yield self._file()
        return torch.cat(self.parts).split(sizes)

    def _file(self) -> File:
        stored = {self.precision: torch.cat(self.parts), "seconds": torch.tensor(self.seconds)}
        return File(EMBEDDINGS, safetensors.torch.save(stored))
