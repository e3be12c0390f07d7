"""Runs queued runs on workers, and writes what they report into the workspace."""

import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, Self

import psutil
from filelock import Timeout

from convscope.analysis.memory import training_bytes
from convscope.errors import InputError, first_line
from convscope.jobs.kinds import job_for
from convscope.jobs.local import LocalWorkers
from convscope.jobs.planning import Planned
from convscope.jobs.protocol import Child, Failure, File, Orders, Worker, WorkerLostError, Workers
from convscope.jobs.timing import quiet_lock
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.lookup import blueprint_of
from convscope.workspace.run import CHECKPOINT

TICK_SECONDS = 0.2
CLOSING_SECONDS = 5
MOST_AT_ONCE = 4  # on one machine, where each worker holds its own copy of PyTorch
RETRIES_ON_A_CLUSTER = 3
RESUMABLE = (Status.STOPPED, Status.INTERRUPTED, Status.FAILED)
STORAGE_ERRORS = (OSError, sqlite3.Error)


@dataclass
class _Task:
    run: Run
    threads: int
    memory: int
    worker: Worker | None = None
    orders: Orders = Orders()  # noqa: RUF009


class Queue:
    """Owns the runs that are given to it, until it is closed."""

    def __init__(self, workspace: Workspace, ray: str | None = None) -> None:
        self.workspace, self.local = workspace, LocalWorkers()
        self.workers: Workers = self.local
        if ray:
            from convscope.jobs.ray_workers import RayWorkers

            self.workers = RayWorkers(ray)
        self._exits = ExitStack()
        self._owner = self._exits.enter_context(workspace.runs.ownership())
        self._tasks: dict[str, _Task] = {}
        self._unwritten: dict[str, dict[str, Any]] = {}  # last words that a full disk refused
        self._wake, self._closing = threading.Event(), False
        self._dispatcher = threading.Thread(target=self._dispatch, daemon=True)
        self._dispatcher.start()

    def submit(self, planned: Sequence[Planned]) -> list[Run]:
        self.workspace.runs.add(planned, self._owner)
        self._wake.set()
        return [run for run, _ in planned]

    def resume(self, run_id: str) -> Run:
        """Goes on from the last checkpoint, or from the start if there is none."""
        runs, changes = self.workspace.runs, {"status": Status.QUEUED, "note": ""}
        if not runs.update(runs.get(run_id).id, changes, only_if=RESUMABLE, owner=self._owner):
            raise InputError(f"`{run_id}` is {runs.get(run_id).status}, so it cannot be resumed.")
        self._wake.set()
        return runs.get(run_id)

    def wait(
        self, runs: Sequence[Run], watch: Callable[[list[Run]], object] | None = None
    ) -> list[Run]:
        while True:
            latest = (self.workspace.runs.find(run.id) for run in runs)
            now = [r.model_copy(update=self._unwritten.get(r.id)) for r in latest if r is not None]
            if watch:
                watch(now)
            if not any(run.status.active for run in now):
                return now
            time.sleep(TICK_SECONDS)

    def close(self) -> None:
        """Gives running runs a moment to save a checkpoint. The rest are left interrupted."""
        self._closing = True
        self._wake.set()
        self._dispatcher.join(CLOSING_SECONDS)
        self.local.close()
        self.workers.close()
        self._exits.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _dispatch(self) -> None:
        while self._tasks or not self._closing:
            self._wake.clear()
            with suppress(*STORAGE_ERRORS):  # the next tick tries again
                self._tick()
            self._wake.wait(TICK_SECONDS)

    def _tick(self) -> None:
        runs = self.workspace.runs
        for run_id, changes in list(self._unwritten.items()):
            runs.update(run_id, changes, only_if=[Status.RUNNING])
            del self._unwritten[run_id]
        queued = [run for run in runs.owned_by(self._owner) if run.status is Status.QUEUED]
        waiting = [] if self._closing else [run for run in queued if run.id not in self._tasks]
        with suppress(Timeout):
            while waiting and self._start(waiting[0], len(waiting)):
                waiting.pop(0)
        if not waiting:
            self.workers.rest()
        if tasks := list(self._tasks.values()):
            stopping = runs.stopping()
            spare = 0 if waiting or not self.workers.local else self._free_cores()
            for position, task in enumerate(tasks):
                self._order(
                    task, Orders(self._closing or task.run.id in stopping, position < spare)
                )

    def _free_cores(self) -> int:
        return self.workers.cores - sum(task.threads for task in list(self._tasks.values()))

    def _start(self, run: Run, waiting: int) -> bool:
        """Runs side by side end sooner than runs in turn, so the free cores are shared out."""
        tasks, free, local = list(self._tasks.values()), self._free_cores(), self.workers.local
        memory = self._memory_for(run)
        room = min(MOST_AT_ONCE - len(tasks), free) if local else free
        # Under a budget of time, sharing the machine would change the result.
        alone = local and run.recipe.seconds is not None
        crowded = (
            local and memory + sum(t.memory for t in tasks) > psutil.virtual_memory().available
        )
        if tasks and (room < 1 or alone or crowded):
            return False
        share = max(1, free // max(1, min(room, waiting))) if local else 1
        threads = run.recipe.threads or (free if alone else share)
        if run.setup and self.workspace.runs.path(run.id, CHECKPOINT).exists():
            threads = run.setup.threads
        with quiet_lock(self.workspace):
            if self.workspace.runs.update(
                run.id, {"status": Status.RUNNING}, only_if=[Status.QUEUED]
            ):
                self._tasks[run.id] = task = _Task(run, threads, memory)
                threading.Thread(target=self._supervise, args=(task,), daemon=True).start()
        return True

    def _memory_for(self, run: Run) -> int:
        try:
            return training_bytes(blueprint_of(self.workspace, run), run.recipe.batch)
        except (OSError, ValueError):  # it fails with the reason when it runs, and blocks no other
            return 0

    def _order(self, task: _Task, orders: Orders) -> None:
        if task.worker and orders != task.orders:
            task.orders = orders
            task.worker.order(orders)

    def _supervise(self, task: _Task) -> None:
        status, note = Status.FAILED, "The run ended unexpectedly."
        try:
            for _ in range(1 if self.workers.local else 1 + RETRIES_ON_A_CLUSTER):
                try:
                    self._attempt(task)
                    break
                except WorkerLostError as error:
                    status, note = Status.INTERRUPTED, str(error)
                    if self._closing:
                        break
        except (InputError, FileNotFoundError) as error:
            status, note = Status.FAILED, str(error)
        except STORAGE_ERRORS as error:
            status = Status.INTERRUPTED
            note = (
                f"The workspace cannot be written to ({first_line(error)}). Free space, and resume."
            )
        finally:
            # This changes nothing if the job has reported its own end.
            last_words = {"status": status, "note": note}
            try:
                self.workspace.runs.update(task.run.id, last_words, only_if=[Status.RUNNING])
            except STORAGE_ERRORS:
                self._unwritten[task.run.id] = last_words
            del self._tasks[task.run.id]
            self._wake.set()

    def _attempt(self, task: _Task) -> None:
        runs = self.workspace.runs
        run = runs.get(task.run.id)
        job = job_for(self.workspace, run, task.threads, self.workers.local)
        failure, task.worker, task.orders = None, None, Orders()
        with self.workers.lease(task.threads) as worker:
            for event in worker.run(job):
                task.worker = worker  # orders that came before the job would be forgotten
                if isinstance(event, File):
                    runs.write(run.id, event.name, event.content)
                elif isinstance(event, Child):
                    if runs.find(event.run.id) is None:
                        runs.add([(event.run, event.files)], None)
                elif isinstance(event, Failure):
                    failure = event.message
                else:
                    runs.update(run.id, event.changes, curve=event.curve, only_if=[Status.RUNNING])
            task.worker = None
        if failure:
            raise InputError(failure)
