"""What lives as long as the server: the engine's imports, the queue and its warm worker."""

import gc
import os
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from convscope.jobs.queue import Queue
    from convscope.workspace import Workspace

SETTLING_SECONDS = 1.5


@cache
def starting() -> "Future[Queue]":
    """PyTorch takes seconds to import, so the server draws its first page meanwhile."""
    return ThreadPoolExecutor(1).submit(_start)


def queue() -> "Queue":
    return starting().result()


def workspace() -> "Workspace":
    return queue().workspace


def _start() -> "Queue":
    from convscope.jobs.queue import Queue
    from convscope.workspace import Workspace

    started = Queue(Workspace(), os.environ.get("CONVSCOPE_RAY"))
    later = threading.Timer(SETTLING_SECONDS, _load_the_rest, [started])
    later.daemon = True
    later.start()
    return started


def _load_the_rest(started: "Queue") -> None:
    """What only later pages need waits until the first one has been drawn."""
    from convscope import explain

    started.local.warm_up()
    explain.warm_up()
    gc.freeze()  # the libraries' objects stay for good, so the collector need not visit them


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    starting()
    try:
        yield
    finally:
        if starting().exception() is None:
            queue().close()
