"""Worker processes on this machine."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import psutil

import convscope
from convscope.errors import InputError
from convscope.jobs.protocol import Event, Failure, File, Job, Orders, WorkerLostError


class LocalWorker:
    """A plain subprocess: `multiprocessing` would run the user's main script again."""

    def __init__(self) -> None:
        paths = [str(Path(convscope.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "convscope.jobs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
            start_new_session=True,  # Ctrl-C is for the owner, which stops jobs in good order
        )
        self.busy = False
        self._sending = threading.Lock()

    def run(self, job: Job) -> Iterator[Event]:
        assert self.process.stdout is not None
        self.busy = True
        self._send(job)
        try:
            while (event := pickle.load(self.process.stdout)) is not None:
                yield event
        except (EOFError, pickle.UnpicklingError, ValueError):
            raise WorkerLostError(
                "The worker process was killed, perhaps for lack of memory."
            ) from None
        self.busy = False

    def order(self, orders: Orders) -> None:
        self._send(orders)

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


class LocalWorkers:
    """Starts workers as they are needed, and keeps one warm."""

    local = True

    def __init__(self) -> None:
        self._idle: list[LocalWorker] = []
        self._leased: set[LocalWorker] = set()
        self._lock = threading.Lock()

    @property
    def cores(self) -> int:
        process = psutil.Process()
        allowed = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
        physical = psutil.cpu_count(logical=False) or 1
        return min(len(allowed), max(2, physical)) if allowed else physical

    def warm_up(self) -> None:
        with self._lock:
            if not self._idle and not self._leased:
                self._idle.append(LocalWorker())

    @contextlib.contextmanager
    def lease(self, threads: int = 1) -> Iterator[LocalWorker]:
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.process.poll() is None]
            worker = self._idle.pop() if self._idle else LocalWorker()
            self._leased.add(worker)
        try:
            yield worker
        finally:
            with self._lock:
                self._leased.discard(worker)
                if worker.busy:  # abandoned in mid-job, or dead
                    worker.close()
                else:
                    self._idle.append(worker)

    def files_from(self, job: Job) -> dict[str, bytes]:
        """Runs a short job now, outside the training queue, and returns its files."""
        try:
            with self.lease() as worker:
                events = list(worker.run(job))
        except WorkerLostError as error:
            raise InputError(str(error)) from None
        self.rest()
        for event in events:
            if isinstance(event, Failure):
                raise InputError(event.message)
        return {event.name: event.content for event in events if isinstance(event, File)}

    def rest(self) -> None:
        with self._lock:
            while len(self._idle) > 1:
                self._idle.pop().close()

    def close(self) -> None:
        with self._lock:
            for worker in self._leased:
                worker.process.kill()
            while self._idle:
                self._idle.pop().close()
