"""One user's runs in the queue, and the work of seeing each through on a worker."""

import sqlite3
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from convscope.errors import InputError, first_line
from convscope.jobs.kinds import job_for
from convscope.jobs.protocol import Child, Failure, File, Orders, Worker, WorkerLostError, Workers
from convscope.workspace import Run, Status, Workspace

RETRIES_ON_A_CLUSTER = 3
STORAGE_ERRORS = (OSError, sqlite3.Error)


@dataclass
class Task:
    """A run that has been given cores."""

    run: Run
    threads: int
    memory: int
    worker: Worker | None = None
    orders: Orders = Orders()  # noqa: RUF009
    stopping: bool = False
    started: float = field(default_factory=time.monotonic)

    def order(self, orders: Orders) -> None:
        self.stopping = orders.stop
        if (worker := self.worker) and orders != self.orders:
            self.orders = orders
            worker.order(orders)


class Line:
    """It owns the runs that are queued under `owner`, until it is closed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._exits = workspace, ExitStack()
        self.owner = self._exits.enter_context(workspace.runs.ownership())
        self.tasks: dict[str, Task] = {}
        self.waiting: list[str] = []
        self.unwritten: dict[str, dict[str, Any]] = {}  # last words that a full disk refused
        self.called = False  # something was queued since the database was last read
        self.served = self.arrived = 0.0
        self._told: tuple[str, int] | None = None

    @property
    def turn(self) -> tuple[int, float, float]:
        """The least goes next: who has the fewest runs going, then who was served longest ago."""
        return len(self.tasks), self.served, self.arrived

    def refresh(self) -> None:
        runs = self.workspace.runs
        for run_id, changes in list(self.unwritten.items()):
            runs.update(run_id, changes, only_if=[Status.RUNNING])
            del self.unwritten[run_id]
        if self.called or self.waiting or self.tasks:  # most of a class is idle
            if not self.waiting:
                self.arrived = time.monotonic()
            if self.called:  # resuming a run wipes its note
                self.called, self._told = False, self._told and (self._told[0], 0)
            try:
                self.waiting = [id for id in runs.waiting(self.owner) if id not in self.tasks]
            except STORAGE_ERRORS:
                self.called = True
                raise

    def tell_place(self, place: int) -> None:
        """As the note of the next run, so that every page that lists runs shows it."""
        if self._told != (self.waiting[0], place):
            note = {"note": f"Place {place} in the queue."}
            self.workspace.runs.update(self.waiting[0], note, only_if=[Status.QUEUED])
            if self._told and self._told[0] in self.waiting[1:]:  # an older run was resumed
                self.workspace.runs.update(self._told[0], {"note": ""}, only_if=[Status.QUEUED])
            self._told = self.waiting[0], place

    def is_overdue(self, task: Task) -> bool:
        quota = self.workspace.quota
        return quota is not None and time.monotonic() - task.started > quota.seconds

    def supervise(self, task: Task, workers: Workers) -> None:
        """Returns when the run has ended, however it did, and the workspace says so."""
        status, note = Status.FAILED, "The run ended unexpectedly."
        try:
            for _ in range(1 if workers.local else 1 + RETRIES_ON_A_CLUSTER):
                try:
                    self._attempt(task, workers)
                    break
                except WorkerLostError as error:
                    status, note = Status.INTERRUPTED, str(error)
                    if task.stopping:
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
            last_words = {"status": status, "note": self.workspace.shown(note)}
            try:
                self.workspace.runs.update(task.run.id, last_words, only_if=[Status.RUNNING])
            except STORAGE_ERRORS:
                self.unwritten[task.run.id] = last_words

    def close(self) -> None:
        self._exits.close()

    def _attempt(self, task: Task, workers: Workers) -> None:
        runs = self.workspace.runs
        run = runs.get(task.run.id)
        job = job_for(self.workspace, run, task.threads, workers.local)
        failure, task.worker, task.orders = None, None, Orders()
        with workers.lease(task.threads) as worker:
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
                    changes = event.changes | self._why_stopped(task, event.changes)
                    runs.update(run.id, changes, curve=event.curve, only_if=[Status.RUNNING])
            task.worker = None
        if failure:
            raise InputError(failure)

    def _why_stopped(self, task: Task, changes: dict[str, Any]) -> dict[str, str]:
        quota = self.workspace.quota
        if not (quota and changes.get("status") == Status.STOPPED and self.is_overdue(task)):
            return {}
        return {"note": f"It has had its turn of {quota.turn}. Resume it to queue for another."}
