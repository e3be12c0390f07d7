"""Ends a worker that passes a visitor's quota, where an estimate was wrong or there was none."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

from convscope.units import bytes_text, seconds_text

POLL_SECONDS = 0.2
OWN_BYTES = 10**9  # PyTorch and the other libraries, which are not the visitor's to pay for


def memory_of(pid: int) -> int:
    """Returns a process's resident bytes, less mapped files, which the system can drop."""
    with suppress(psutil.Error):
        usage = psutil.Process(pid).memory_info()
        return usage.rss - getattr(usage, "shared", 0)
    return 0


@contextmanager
def watched(pid: int, memory: int, seconds: float, kill: Callable[[str], None]) -> Iterator[None]:
    """Calls `kill` with the reason if the process passes either limit while the block lasts."""
    done = threading.Event()
    deadline = time.monotonic() + seconds

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            if memory_of(pid) > OWN_BYTES + memory:
                kill(
                    f"It took more memory than your quota of {bytes_text(memory)}. "
                    "Use a smaller batch, image size or network."
                )
            elif time.monotonic() > deadline:
                kill(f"It was ended after {seconds_text(seconds)}. Use a smaller network or input.")

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
