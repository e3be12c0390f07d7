"""A worker that belongs to no queue, so that the next need not wait seconds for one to start."""

import atexit
import sys
import threading

from convscope.jobs.workers.process import LocalWorker

LINGER_SECONDS = 60

_spare: tuple[LocalWorker, threading.Timer] | None = None
_lock = threading.RLock()


def start_early() -> None:
    """Starts a worker before this process imports PyTorch, so that both do it at once."""
    if "torch" not in sys.modules:
        keep(LocalWorker())


def keep(worker: LocalWorker) -> None:
    """Makes a worker the spare one, and ends it unless it is taken soon."""
    global _spare
    with _lock:
        dismiss()
        timer = threading.Timer(LINGER_SECONDS, dismiss)
        timer.daemon = True
        _spare = worker, timer
        timer.start()


def take() -> LocalWorker | None:
    global _spare
    with _lock:
        if _spare is None:
            return None
        worker, timer = _spare
        _spare = None
    timer.cancel()
    if worker.process.poll() is None:
        return worker
    worker.close()
    return None


@atexit.register
def dismiss() -> None:
    if worker := take():
        worker.close()
