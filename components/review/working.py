"""Slow work in which models go through labelled images."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from components.common.working import reserving, work_out
from convscope.model import Model
from convscope.progress import Progress
from convscope.tasks.inference import batch_bytes

Value = TypeVar("Value")


def work_on_images(
    label: str, key: Hashable, models: Sequence[Model], work: Callable[[Progress], Value]
) -> Value | None:
    """As `work_out`, with room for a batch reserved in a visitor's quota."""

    def within_quota(progress: Progress) -> Value:
        with reserving(label, lambda: max(map(batch_bytes, models))):
            return work(progress)

    return work_out(label, key, within_quota)
