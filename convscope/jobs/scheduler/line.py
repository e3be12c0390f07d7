"""One user's runs in the queue, and the work of seeing each through on a worker."""

import logging
import sqlite3
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from convscope.errors import InputError, first_line
from convscope.files import StorageError
from convscope.jobs.kinds import job_for
from convscope.jobs.protocol import Child, Failure, File, Orders, Worker, WorkerLostError, Workers
from convscope.workspace import Run, Status, Workspace

RETRIES_ON_A_CLUSTER = 3
STORAGE_ERRORS = (OSError, sqlite3.Error)


@dataclass
class Assignment:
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
        worker = self.worker  # another thread may clear it
        if worker and orders != self.orders:
            self.orders = orders
            worker.order(orders)


class Line:
    """One user's part of the queue. It owns the runs queued under `owner` until it is closed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._exits = ExitStack()
        self.owner = self._exits.enter_context(workspace.runs.ownership())
        self.assignments: dict[str, Assignment] = {}
        self.waiting: list[str] = []
        self.unwritten: dict[str, dict[str, Any]] = {}  # final states that a full disk refused
        self.called = False  # something was queued since the database was last read
        self.served = self.arrived = 0.0
        self._told: tuple[str, int] | None = None

    @property
    def turn(self) -> tuple[int, float, float]:
        """Sorts lines: first who has the fewest runs going, then who was served longest ago."""
        return len(self.assignments), self.served, self.arrived

    def refresh(self) -> None:
        runs = self.workspace.runs
        for run_id, changes in list(self.unwritten.items()):
            runs.update(run_id, changes, only_if=[Status.RUNNING])
            del self.unwritten[run_id]
        if self.called or self.waiting or self.assignments:  # most of a class is idle
            if not self.waiting:
                self.arrived = time.monotonic()
            if self.called and self._told:  # resuming a run wipes its note
                self._told = self._told[0], 0
            self.called = False
            try:
                queued = runs.waiting(self.owner)
            except Exception:
                self.put_off()
                raise
            self.waiting = [id for id in queued if id not in self.assignments]

    def put_off(self) -> None:
        """Leaves the queue until the next refresh."""
        self.waiting = []
        self.called = True

    def tell_place(self, place: int) -> None:
        """Writes the place into the next run's note, so that every list of runs shows it."""
        if self._told != (self.waiting[0], place):
            note = {"note": f"Place {place} in the queue."}
            self.workspace.runs.update(self.waiting[0], note, only_if=[Status.QUEUED])
            if self._told and self._told[0] in self.waiting[1:]:  # an older run was resumed
                self.workspace.runs.update(self._told[0], {"note": ""}, only_if=[Status.QUEUED])
            self._told = self.waiting[0], place

    def is_overdue(self, assignment: Assignment) -> bool:
        quota = self.workspace.quota
        return quota is not None and time.monotonic() - assignment.started > quota.seconds

    def supervise(self, assignment: Assignment, workers: Workers) -> None:
        """Sees a run through. Returns when it has ended, however it did, and its record says so."""
        status, note = Status.FAILED, "The run ended unexpectedly."
        try:
            for _ in range(1 if workers.local else 1 + RETRIES_ON_A_CLUSTER):
                try:
                    self._attempt(assignment, workers)
                    break
                except WorkerLostError as error:
                    status, note = Status.INTERRUPTED, str(error)
                    if assignment.stopping:
                        break
        except Exception as error:
            status, note = _ending(error)
        # This changes nothing if the job has reported its own end.
        ended = {"status": status, "note": self.workspace.shown(note)}
        try:
            self.workspace.runs.update(assignment.run.id, ended, only_if=[Status.RUNNING])
        except (InputError, *STORAGE_ERRORS):
            self.unwritten[assignment.run.id] = ended

    def close(self) -> None:
        self._exits.close()

    def _attempt(self, assignment: Assignment, workers: Workers) -> None:
        runs = self.workspace.runs
        run = runs.get(assignment.run.id)
        runs.discard_damaged_checkpoint(run.id)
        job = job_for(self.workspace, run, assignment.threads, workers.local)
        failure = None
        assignment.worker = None
        assignment.orders = Orders()
        with workers.lease(assignment.threads) as worker:
            for event in worker.run(job):
                assignment.worker = worker  # orders that came before the job would be forgotten
                if isinstance(event, File):
                    runs.write(run.id, event.name, event.content)
                elif isinstance(event, Child):
                    if runs.find(event.run.id) is None:
                        runs.add([(event.run, event.files)], None)
                elif isinstance(event, Failure):
                    failure = event.message
                else:
                    changes = event.changes | self._why_stopped(assignment, event.changes)
                    runs.update(run.id, changes, curve=event.curve, only_if=[Status.RUNNING])
            assignment.worker = None
        if failure:
            raise InputError(failure)

    def _why_stopped(self, assignment: Assignment, changes: dict[str, Any]) -> dict[str, str]:
        quota = self.workspace.quota
        if not (quota and changes.get("status") == Status.STOPPED and self.is_overdue(assignment)):
            return {}
        return {"note": f"It has had its turn of {quota.turn}. Resume it to queue for another."}


def _ending(error: Exception) -> tuple[Status, str]:
    """Returns the status and the note of a run that an error in its owner has ended."""
    if isinstance(error, StorageError):
        return Status.INTERRUPTED, str(error)
    if isinstance(error, InputError | FileNotFoundError):
        return Status.FAILED, str(error)
    if isinstance(error, STORAGE_ERRORS):
        note = f"The workspace cannot be used ({first_line(error)}). Check its disk, and resume."
        return Status.INTERRUPTED, note
    logging.getLogger(__name__).error("A run failed", exc_info=error)
    return Status.FAILED, f"{type(error).__name__}: {first_line(error)}"
