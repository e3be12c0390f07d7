"""Shares one set of workers out among the runs that wait, fairly between their owners."""

import threading
import time
from contextlib import suppress
from functools import lru_cache

import psutil
from filelock import Timeout

from convscope.jobs.protocol import Orders, Workers
from convscope.jobs.scheduler.admission import memory_for
from convscope.jobs.scheduler.line import STORAGE_ERRORS, Line, Task
from convscope.jobs.timing import quiet_lock
from convscope.jobs.workers.local import LocalWorkers
from convscope.quota import Quota
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.run import CHECKPOINT

TICK_SECONDS = 0.2
CLOSING_SECONDS = 5
MOST_AT_ONCE = 4  # on one machine, where each worker holds its own copy of PyTorch


class Dispatcher:
    """With a `quota` it serves several users, and holds every local worker to it."""

    def __init__(self, ray: str | None = None, quota: Quota | None = None) -> None:
        self.local = LocalWorkers(quota)
        self.workers: Workers = self.local
        if ray:
            from convscope.jobs.workers.ray_cluster import RayWorkers

            self.workers = RayWorkers(ray)
        self._lines: list[Line] = []
        self._memory_for = lru_cache(maxsize=64)(self._estimate)
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._dispatch, daemon=True)
        self._thread.start()

    @property
    def fair_share(self) -> int:
        """The threads that leave room for the next visitor's run."""
        return max(1, self.workers.cores // MOST_AT_ONCE)

    def open_line(self, workspace: Workspace) -> Line:
        self._lines.append(line := Line(workspace))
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

    def _tasks(self) -> list[Task]:
        return [task for line in self._lines for task in list(line.tasks.values())]

    def _waiting(self) -> list[Line]:
        lines = [] if self._closing else [line for line in self._lines if line.waiting]
        return sorted(lines, key=lambda line: line.turn)

    def _free_cores(self) -> int:
        return self.workers.cores - sum(task.threads for task in self._tasks())

    def _dispatch(self) -> None:
        while self._tasks() or not self._closing:
            self._wake.clear()
            self._tick()
            self._wake.wait(TICK_SECONDS)

    def _tick(self) -> None:
        """What a full disk refuses, the next tick tries again. It holds up no other user."""
        for line in self._lines:
            with suppress(*STORAGE_ERRORS):
                line.refresh()
        while lines := self._waiting():
            try:
                if not self._start(lines[0], sum(len(line.waiting) for line in lines)):
                    break
            except Timeout:  # something is being timed
                break
            except STORAGE_ERRORS:
                lines[0].waiting, lines[0].called = [], True
        for place, line in enumerate(lines, 1):
            if line.workspace.quota:
                with suppress(*STORAGE_ERRORS):
                    line.tell_place(place)
        if not lines:
            self.workers.rest()
        self._give_orders(0 if lines or not self.workers.local else self._free_cores())

    def _give_orders(self, spare_cores: int) -> None:
        for line in (line for line in self._lines if line.tasks):
            with suppress(*STORAGE_ERRORS):
                stopping = line.workspace.runs.stopping()
                for task in list(line.tasks.values()):
                    stop = self._closing or task.run.id in stopping or line.is_overdue(task)
                    task.order(Orders(stop, spare_cores > 0))
                    spare_cores -= 1

    def _start(self, line: Line, waiting: int) -> bool:
        """Whether the line's next run is dealt with, so that another may have its turn."""
        runs = line.workspace.runs
        if run := runs.find(line.waiting[0]):
            memory = self._memory_for(line, run.id)
            if (threads := self._threads_for(line, run, memory, waiting)) is None:
                return False
            with quiet_lock(line.workspace):
                running = {"status": Status.RUNNING, "note": ""}
                if runs.update(run.id, running, only_if=[Status.QUEUED]):
                    line.tasks[run.id] = task = Task(run, threads, memory)
                    line.served = time.monotonic()
                    threading.Thread(target=self._see_to, args=(line, task), daemon=True).start()
        line.waiting.pop(0)
        return True

    def _threads_for(self, line: Line, run: Run, memory: int, waiting: int) -> int | None:
        """Runs side by side end sooner than runs in turn, so the free cores are shared out."""
        tasks, free, local = self._tasks(), self._free_cores(), self.workers.local
        room = min(MOST_AT_ONCE - len(tasks), free) if local else free
        # Under a budget of time, sharing the machine would change the result.
        alone = local and run.recipe.seconds is not None
        needed = memory + sum(task.memory for task in tasks)
        if tasks and (room < 1 or alone or (local and needed > psutil.virtual_memory().available)):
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
        except (OSError, ValueError):  # it fails with the reason when it runs, and blocks no other
            return 0

    def _see_to(self, line: Line, task: Task) -> None:
        try:
            line.supervise(task, self.workers)
        finally:
            del line.tasks[task.run.id]
            self.call(line)  # it may have been resumed already
