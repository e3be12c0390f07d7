"""What lives as long as the server: the engine's imports, the sessions and their workers."""

import gc
import os
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING

from components.sharing import mode
from convscope.sharing.visitor import Visitor, without_folders
from convscope.workspace.workspace import Workspace, default_folder

if TYPE_CHECKING:
    from convscope.api.session import Dispatcher, Session

SETTLING_SECONDS = 1.5

_sessions: "dict[str | None, Session]" = {}  # by visitor, and under None the local user's
_opening = threading.Lock()


@cache
def starting() -> "Future[Dispatcher]":
    """PyTorch takes seconds to import, so the server draws its first page meanwhile."""
    return ThreadPoolExecutor(1).submit(_start)


def session() -> "Session":
    """The visitor's own. A shared server knows the visitor only on a page's thread."""
    quota = mode.quota()
    visitor = mode.visitor_id() if quota else None
    if visitor not in _sessions:
        dispatcher = starting().result()
        from convscope.api.session import Session

        with _opening:
            if visitor not in _sessions:
                own = (
                    Visitor(default_folder(), visitor, quota) if visitor and quota else Workspace()
                )
                _sessions[visitor] = Session(own, sharing=dispatcher)
    return _sessions[visitor]


def workspace() -> Workspace:
    return session().workspace


def public(text: str) -> str:
    """A message without the server's folders, which are not a visitor's business."""
    return without_folders(text, default_folder()) if mode.quota() else text


def _start() -> "Dispatcher":
    import torch

    from convscope.api.session import Dispatcher

    started = Dispatcher(os.environ.get("CONVSCOPE_RAY"), mode.quota())
    if mode.quota():  # threads that wait for each other on busy cores are slower than one
        torch.set_num_threads(max(1, started.local.cores // 4))
    later = threading.Timer(SETTLING_SECONDS, _load_the_rest, [started])
    later.daemon = True
    later.start()
    return started


def _load_the_rest(started: "Dispatcher") -> None:
    """What only later pages need waits until the first one has been drawn."""
    from convscope import explain

    started.local.warm_up()
    explain.warm_up()
    gc.freeze()  # the libraries' objects stay for good, so the collector need not visit them


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    if quota := mode.quota():
        mode.open_to_visitors(quota)
    starting()
    try:
        yield
    finally:
        if starting().exception() is None:
            starting().result().close()
