"""What predicting, evaluating and reviewing ask of a task."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor

from convscope.analysis.summary import summarise
from convscope.data.dataset import Split
from convscope.errors import InputError
from convscope.model import Model
from convscope.progress import Progress, silent
from convscope.tasks.classification.metrics import batch_size

MOST_BYTES_A_BATCH = 2**29
LEAST_A_BATCH = 8  # with fewer, fetching the weights takes a large part of the time


class Answer(NamedTuple):
    label: str
    probability: float
    box: tuple[float, ...] | None = None  # left, top, right, bottom, in pixels of the upright image


class Suspect(NamedTuple):
    """An image whose label is likely to be wrong."""

    row: int  # of the split that was searched
    suspicion: float  # from 0 to 1
    reason: str
    label: str | None = None  # these two where an image has one class
    suggested: str | None = None
    box: tuple[float, ...] | None = None  # where a detector disagrees with the labels


class Decoder(Protocol):
    def __call__(self, output: Any, sizes: Sequence[tuple[int, int]]) -> list[list[Answer]]:
        """Each image's answers, the surest first. `sizes` are the images' widths and heights."""


class Scored(Protocol):
    """A model's predictions on labelled images, and the scores that follow from them."""

    @property
    def split(self) -> Split: ...

    @property
    def scores(self) -> dict[str, float | None]:
        """By their keys in JSON, the main one first."""

    @property
    def headline(self) -> str: ...

    def as_data(self, curves: bool = False) -> dict[str, Any]: ...


class Inference(Protocol):
    columns: tuple[str, ...]  # the fields of `Answer` that it fills

    def decoder(self, model: Model, top: int | None, confidence: float | None) -> Decoder:
        """Refuses an option that means nothing for this task."""

    def renumbered(self, split: Split, numbers: np.ndarray) -> Split:
        """The split with class `i` as `numbers[i]`. An image that cannot be scored, because the
        number is -1, gets the label -1."""

    def outcomes(self, model: Model, split: Split) -> list[Any]:
        """What `score` needs of each image, without its pixels."""

    def score(self, outcomes: Sequence[Any]) -> float:
        """The task's main metric."""

    def loss(self, output: Any, images: Tensor, split: Split) -> Tensor:
        """The loss of a batch whose split has the size of the network's input."""

    def review(self, model: Model, split: Split, progress: Progress) -> Scored: ...

    def suspects(self, model: Model, split: Split, progress: Progress) -> list[Suspect]:
        """The likely label errors, the likeliest first. The model may have learned the split."""


def inference_of(model: Model) -> Inference:
    return import_module(f"convscope.tasks.{model.blueprint.task}.inference").INFERENCE


def images_a_batch(model: Model, memory: float = MOST_BYTES_A_BATCH) -> int:
    """As many as suit the CPU's cache, and fewer if their activations would not fit `memory`."""
    wanted = max(LEAST_A_BATCH, batch_size(model.preprocessing))
    return max(1, min(wanted, int(min(memory, MOST_BYTES_A_BATCH) // _bytes_an_image(model))))


def batch_bytes(model: Model) -> int:
    """The memory that a batch may take, which holds even if it is kept for a backward pass."""
    return images_a_batch(model) * _bytes_an_image(model)


def require_numbers(model: Model, probabilities: Tensor) -> None:
    if probabilities.isnan().any():
        raise InputError(
            f"`{model.blueprint.name}` gives scores that are not numbers, so its training has "
            "diverged. Train it again with a lower learning rate."
        )


def batches_of(model: Model, split: Split, progress: Progress = silent) -> Iterator[Split]:
    done = 0
    for part in split.batches(images_a_batch(model)):
        yield part
        done += len(part)
        progress(done / len(split))


def _bytes_an_image(model: Model) -> int:
    return max(1, summarise(model.blueprint).activation_bytes)
