"""Predicts any number of images, with every core at work and only a few batches in memory."""

import math
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import torch

from convscope.errors import InputError
from convscope.inference.fusing import fused_network
from convscope.inference.inputs import ImageFile
from convscope.inference.results import ImageResult
from convscope.model import Model
from convscope.progress import Progress, silent
from convscope.tasks.inference import Answer, Decoder, images_a_batch, inference_of

MOST_A_BATCH = 64  # so that the progress moves, though each image may be a large photo
MOST_THREADS = 8  # each may hold a photo in full
SMALL_PIXELS = 64 * 64
BATCHES_AHEAD = 2  # for each thread


def predict_files(
    model: Model,
    files: Sequence[ImageFile],
    *,
    top: int | None = None,
    confidence: float | None = None,
    memory: float = math.inf,
    progress: Progress = silent,
) -> Iterator[ImageResult]:
    """One result for each file, in order. The work keeps within `memory` bytes.

    Each thread decodes a batch and runs the network on it, on one core. That keeps the cores
    busier than threads that share each layer.
    """
    if top is not None and top < 1:
        raise InputError(f"An image must get at least one answer, not {top}.")
    decode = inference_of(model).decoder(model, top, confidence)
    threads = min(torch.get_num_threads(), MOST_THREADS)
    size = min(images_a_batch(model, memory / threads / 2), MOST_A_BATCH, -(-len(files) // threads))
    worker = _Worker(model, decode, memory / threads)
    pending: deque[Future[list[ImageResult]]] = deque()
    done = 0
    with _single_core_threads(threads) as pool:
        try:
            for start in range(0, len(files), size):
                pending.append(pool.submit(worker.predict, files[start : start + size]))
                waiting = threads * BATCHES_AHEAD if start + size < len(files) else 0
                while len(pending) > waiting:
                    results = pending.popleft().result()
                    done += len(results)
                    progress(done / len(files))
                    yield from results
        finally:
            worker.stopped = True


class _Pixels(NamedTuple):
    values: np.ndarray
    size: tuple[int, int]  # of the original


class _Worker:
    """What the threads share."""

    def __init__(self, model: Model, decode: Decoder, memory: float) -> None:
        self.stopped = False
        self._preprocessing = model.preprocessing
        self._network = fused_network(model)
        self._decode = decode
        self._memory = memory
        self._small = False  # whether the latest image was
        self._turn = threading.Lock()

    def predict(self, files: Sequence[ImageFile]) -> list[ImageResult]:
        # Reading small images is mostly Python, at which two threads only hinder each other.
        with self._turn if self._small else nullcontext():
            outcomes = [self._read(file) for file in files if not self.stopped]
        readable = [outcome for outcome in outcomes if isinstance(outcome, _Pixels)]
        answers = iter(self._answers(readable) if readable else ())
        return [
            ImageResult(file.name, [], outcome)
            if isinstance(outcome, str)
            else ImageResult(file.name, next(answers))
            for file, outcome in zip(files, outcomes, strict=False)
        ]

    def _read(self, file: ImageFile) -> _Pixels | str:
        """The network's input, or why there is none."""
        preprocessing = self._preprocessing
        try:
            image, size = file.read(
                max(preprocessing.shape[1:]), preprocessing.value_range, self._memory
            )
        except InputError as error:
            return str(error)
        self._small = size[0] * size[1] <= SMALL_PIXELS
        return _Pixels(preprocessing.pixels(image), size)

    def _answers(self, images: Sequence[_Pixels]) -> list[list[Answer]]:
        batch = self._preprocessing.batch(np.stack([image.values for image in images]))
        return self._decode(self._network(batch), [image.size for image in images])


@contextmanager
def _single_core_threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool in whose threads PyTorch uses one core."""
    before = torch.get_num_threads()
    started = threading.Barrier(count)

    def confine(_: int) -> None:
        torch.get_num_threads()  # a thread takes the default at its first call, so not later
        torch.set_num_threads(1)
        started.wait()

    with ThreadPoolExecutor(count) as pool:
        list(pool.map(confine, range(count)))
        torch.set_num_threads(before)  # the calls above also set the default for new threads
        yield pool
