"""Shares one set of workers out among the runs that wait, fairly between their owners."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import psutil
from filelock import Timeout

from convscope.errors import InputError
from convscope.jobs.protocol import Orders, Workers
from convscope.jobs.scheduler.admission import memory_for
from convscope.jobs.scheduler.line import Assignment, Line
from convscope.jobs.timing import quiet_lock
from convscope.jobs.workers.local import LocalWorkers
from convscope.quota import Quota
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.run import CHECKPOINT

TICK_SECONDS = 0.2
CLOSING_SECONDS = 5
MOST_AT_ONCE = 4  # on one machine, where each worker holds its own copy of PyTorch


class Dispatcher:
    """Starts queued runs from one thread, which no user's files or errors can end.

    With a `quota` it serves several users, and holds every local worker to it.
    """

    def __init__(self, ray: str | None = None, quota: Quota | None = None) -> None:
        self.local = LocalWorkers(quota)
        self.workers: Workers = self.local
        if ray:
            from convscope.jobs.workers.ray_cluster import RayWorkers

            self.workers = RayWorkers(ray)
        self._lines: list[Line] = []
        self._memory_for = lru_cache(maxsize=64)(self._estimate)
        self._wake = threading.Event()
        self._closing = False
        self._logged: dict[Line | None, str] = {}  # the last error of each
        self._thread = threading.Thread(target=self._dispatch, daemon=True)
        self._thread.start()

    @property
    def fair_share(self) -> int:
        """The threads that leave room for the next visitor's run."""
        return max(1, self.workers.cores // MOST_AT_ONCE)

    def open_line(self, workspace: Workspace) -> Line:
        line = Line(workspace)
        self._lines.append(line)
        return line

    def call(self, line: Line) -> None:
        line.called = True
        self._wake.set()

    def close(self) -> None:
        """Gives running runs a moment to save a checkpoint. The rest are left interrupted."""
        self._closing = True
        self._wake.set()
        self._thread.join(CLOSING_SECONDS)
        self.local.close()
        self.workers.close()
        for line in self._lines:
            line.close()

    def _assignments(self) -> list[Assignment]:
        return [one for line in self._lines for one in list(line.assignments.values())]

    def _waiting(self) -> list[Line]:
        lines = [] if self._closing else [line for line in self._lines if line.waiting]
        return sorted(lines, key=lambda line: line.turn)

    def _free_cores(self) -> int:
        return self.workers.cores - sum(one.threads for one in self._assignments())

    def _dispatch(self) -> None:
        while self._assignments() or not self._closing:
            self._wake.clear()
            with self._contained(None):
                self._tick()
            self._wake.wait(TICK_SECONDS)

    @contextmanager
    def _contained(self, line: Line | None) -> Iterator[None]:
        """Keeps an error from reaching other users. The next tick tries again, so it logs once."""
        try:
            yield
        except Exception as error:
            if line:
                line.put_off()
            if self._logged.get(line) != repr(error):
                self._logged[line] = repr(error)
                unforeseen = not isinstance(error, InputError)
                logging.getLogger(__name__).warning("The queue: %s", error, exc_info=unforeseen)

    def _tick(self) -> None:
        for line in self._lines:
            with self._contained(line):
                line.refresh()
        while lines := self._waiting():
            with self._contained(lines[0]):
                if not self._start(lines[0], sum(len(line.waiting) for line in lines)):
                    break
        for place, line in enumerate(lines, 1):
            if line.workspace.quota:
                with self._contained(line):
                    line.tell_place(place)
        if not lines:
            self.workers.rest()
        self._give_orders(0 if lines or not self.workers.local else self._free_cores())

    def _give_orders(self, spare_cores: int) -> None:
        for line in (line for line in self._lines if line.assignments):
            stopping = set()
            with self._contained(line):
                stopping = line.workspace.runs.stopping()
            for one in list(line.assignments.values()):
                stop = self._closing or one.run.id in stopping or line.is_overdue(one)
                one.order(Orders(stop, spare_cores > 0))
                spare_cores -= 1

    def _start(self, line: Line, waiting: int) -> bool:
        """Starts the line's next run. Returns False if it has to wait for cores or for quiet."""
        if run := line.workspace.runs.find(line.waiting[0]):
            memory = self._memory_for(line, run.id)
            threads = self._threads_for(line, run, memory, waiting)
            if threads is None:
                return False
            try:
                with quiet_lock(line.workspace):
                    self._assign(line, Assignment(run, threads, memory))
            except Timeout:  # something is being timed
                return False
        line.waiting.pop(0)
        return True

    def _assign(self, line: Line, assignment: Assignment) -> None:
        run_id = assignment.run.id
        running = {"status": Status.RUNNING, "note": ""}
        with ExitStack() as held:
            held.enter_context(line.workspace.occupying_machine(run_id))
            if not line.workspace.runs.update(run_id, running, only_if=[Status.QUEUED]):
                return
            line.assignments[run_id] = assignment
            line.served = time.monotonic()
            arguments = line, assignment, held.pop_all()
        threading.Thread(target=self._supervise, args=arguments, daemon=True).start()

    def _threads_for(self, line: Line, run: Run, memory: int, waiting: int) -> int | None:
        """Returns the run's share of the free cores, or None if it has to wait.

        Runs side by side end sooner than runs in turn, so the cores are shared out.
        """
        others = self._assignments()
        free = self._free_cores()
        local = self.workers.local
        room = min(MOST_AT_ONCE - len(others), free) if local else free
        # Under a budget of time, sharing the machine would change the result.
        alone = local and run.recipe.seconds is not None
        needed = memory + sum(other.memory for other in others)
        if others and (room < 1 or alone or (local and needed > psutil.virtual_memory().available)):
            return None
        if run.setup and line.workspace.runs.path(run.id, CHECKPOINT).exists():
            return run.setup.threads
        share = max(1, free // max(1, min(room, waiting))) if local else 1
        if line.workspace.quota:
            share = min(share, self.fair_share)
        return run.recipe.threads or (free if alone else share)

    def _estimate(self, line: Line, run_id: str) -> int:
        try:
            return memory_for(line.workspace, line.workspace.runs.get(run_id))
        except Exception:  # it fails alone, with the reason, once it runs
            return 0

    def _supervise(self, line: Line, assignment: Assignment, held: ExitStack) -> None:
        try:
            with held:
                line.supervise(assignment, self.workers)
        finally:
            del line.assignments[assignment.run.id]
            self.call(line)  # it may have been resumed already
