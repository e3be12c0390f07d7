"""How slow work reports. To cancel it, raise from the callback."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Progress = Callable[[float], object]  # is told the share that is done
Item = TypeVar("Item")


def silent(_: float) -> None:
    pass


def shared(progress: Progress, items: Sequence[Item]) -> Iterator[tuple[Item, Progress]]:
    """Each item with its equal part of the progress."""

    def part(index: int) -> Progress:
        return lambda done: progress((index + done) / len(items))

    for index, item in enumerate(items):
        yield item, part(index)
        part(index)(1)
