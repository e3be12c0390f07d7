"""One worker process on this machine, as its owner sees it. Importing this needs no PyTorch."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil

import convscope
from convscope.jobs.protocol import Event, Job, Orders, WorkerLostError

NICENESS = 5
NICENESS_BESIDE_VISITORS = 12
# Or glibc hands a step's large maps back to the system, and the next step faults them in again.
REUSING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TOP_PAD_": str(2**28)}


class LocalWorker:
    """Runs jobs in a plain subprocess. `multiprocessing` would run the user's script again."""

    def __init__(self, beside_visitors: bool = False) -> None:
        paths = [str(Path(convscope.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "convscope.jobs.workers.main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **REUSING_MEMORY,
                **os.environ,
                "CONVSCOPE_BLOCKS": "",  # a job brings its own blocks, as it does to a cluster
                "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            },
            # Either keeps Ctrl-C for the owner, which stops jobs in good order. But Linux shares
            # time equally between sessions, whatever their priority, and a class would wait.
            start_new_session=not beside_visitors,
            process_group=0 if beside_visitors else None,
        )
        niceness = NICENESS_BESIDE_VISITORS if beside_visitors else NICENESS
        with contextlib.suppress(psutil.Error):  # the app and the browser come first
            priority = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", niceness)
            psutil.Process(self.process.pid).nice(priority)
        self.busy = False
        self._cause = "The worker process was killed, perhaps for lack of memory."
        self._sending = threading.Lock()

    def run(self, job: Job) -> Iterator[Event]:
        assert self.process.stdout is not None
        self.busy = True
        self._send(job)
        try:
            yield from iter(partial(pickle.load, self.process.stdout), None)
        except (EOFError, pickle.UnpicklingError, ValueError):
            raise WorkerLostError(self._cause) from None
        self.busy = False

    def order(self, orders: Orders) -> None:
        self._send(orders)

    def kill(self, cause: str) -> None:
        self._cause = cause
        self.process.kill()

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            pass

    def _send(self, message: Job | Orders) -> None:
        assert self.process.stdin is not None
        # A dead worker is noticed where its events are read.
        with self._sending, contextlib.suppress(OSError, ValueError):
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
