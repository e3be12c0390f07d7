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
from convscope.jobs.watchdog import OWN_BYTES, memory_of, watched
from convscope.quota import Quota

GRACE_SECONDS = 60  # for a run that has been told that its time is up to save a checkpoint
SHORT_JOB_SECONDS = 120
NICENESS, NICENESS_BESIDE_VISITORS = 5, 12
# Or glibc hands a step's large maps back to the system, and the next step faults them in again.
REUSING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TOP_PAD_": str(2**28)}


class LocalWorker:
    """A plain subprocess: `multiprocessing` would run the user's main script again."""

    def __init__(self, beside_visitors: bool) -> None:
        paths = [str(Path(convscope.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "convscope.jobs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **REUSING_MEMORY,
                **os.environ,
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
            while (event := pickle.load(self.process.stdout)) is not None:
                yield event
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


class LocalWorkers:
    """Starts workers as they are needed, and keeps one warm. With a quota, it enforces it."""

    local = True

    def __init__(self, quota: Quota | None = None) -> None:
        self._quota = quota
        # Short jobs pass the queue, and a class must not start thirty workers with them.
        self._short_jobs = threading.Semaphore(1 if quota else sys.maxsize)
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
                self._idle.append(LocalWorker(bool(self._quota)))

    @contextlib.contextmanager
    def lease(self, threads: int = 1, *, short: bool = False) -> Iterator[LocalWorker]:
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.process.poll() is None]
            worker = self._idle.pop() if self._idle else LocalWorker(bool(self._quota))
            self._leased.add(worker)
        try:
            with self._watched(worker, short):
                yield worker
        finally:
            # What a worker holds on to would be counted against the next visitor.
            swollen = self._quota and memory_of(worker.process.pid) > OWN_BYTES
            with self._lock:
                self._leased.discard(worker)
                if worker.busy or swollen:  # busy: abandoned in mid-job, or dead
                    worker.close()
                else:
                    self._idle.append(worker)

    def files_from(self, job: Job) -> dict[str, bytes]:
        """Runs a short job now, outside the training queue, and returns its files."""
        if not self._short_jobs.acquire(timeout=SHORT_JOB_SECONDS):
            raise InputError("The server is busy with others' exports. Try again in a minute.")
        try:
            with self.lease(short=True) as worker:
                events = list(worker.run(job))
        except WorkerLostError as error:
            raise InputError(str(error)) from None
        finally:
            self._short_jobs.release()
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

    def _watched(self, worker: LocalWorker, short: bool) -> contextlib.AbstractContextManager[None]:
        if not self._quota:
            return contextlib.nullcontext()
        seconds = SHORT_JOB_SECONDS if short else self._quota.seconds + GRACE_SECONDS
        return watched(worker.process.pid, self._quota.memory, seconds, worker.kill)
