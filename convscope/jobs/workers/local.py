"""The pool of worker processes on this machine."""

import contextlib
import sys
import threading
from collections.abc import Iterator

import psutil

from convscope.errors import InputError
from convscope.jobs.protocol import Failure, File, Job, WorkerLostError
from convscope.jobs.workers import spare
from convscope.jobs.workers.process import LocalWorker
from convscope.jobs.workers.watchdog import OWN_BYTES, memory_of, watched
from convscope.quota import Quota

GRACE_SECONDS = 60  # for a run that has been told that its time is up to save a checkpoint
SHORT_JOB_SECONDS = 120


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
                self._idle.append(self._new_worker())

    @contextlib.contextmanager
    def lease(self, threads: int = 1, *, short: bool = False) -> Iterator[LocalWorker]:
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.process.poll() is None]
            worker = self._idle.pop() if self._idle else self._new_worker()
            self._leased.add(worker)
        try:
            with self._watched(worker, short):
                yield worker
        finally:
            # What a worker holds on to would be counted against the next visitor.
            oversized = self._quota and memory_of(worker.process.pid) > OWN_BYTES
            with self._lock:
                self._leased.discard(worker)
                if worker.busy or oversized:  # busy: abandoned in mid-job, or dead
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
            if self._idle and not self._quota:
                spare.keep(self._idle.pop())
            while self._idle:
                self._idle.pop().close()

    def _new_worker(self) -> LocalWorker:
        return LocalWorker(beside_visitors=True) if self._quota else spare.take() or LocalWorker()

    def _watched(self, worker: LocalWorker, short: bool) -> contextlib.AbstractContextManager[None]:
        if not self._quota:
            return contextlib.nullcontext()
        seconds = SHORT_JOB_SECONDS if short else self._quota.seconds + GRACE_SECONDS
        return watched(worker.process.pid, self._quota.memory, seconds, worker.kill)
