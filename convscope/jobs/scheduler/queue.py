"""One user's queue: runs go in, and their results appear in the workspace."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Self

from convscope.errors import InputError
from convscope.jobs.planning import Planned
from convscope.jobs.scheduler.admission import admit, require_places
from convscope.jobs.scheduler.dispatcher import TICK_SECONDS, Dispatcher
from convscope.workspace import Run, Status, Workspace
from convscope.workspace.lookup import require_data

RESUMABLE = (Status.STOPPED, Status.INTERRUPTED, Status.FAILED)


class Queue:
    """Owns the runs that are given to it, until it is closed.

    It has workers of its own, unless it is given a dispatcher that it shares with other queues.
    """

    def __init__(
        self, workspace: Workspace, ray: str | None = None, *, sharing: Dispatcher | None = None
    ) -> None:
        self._dispatcher = sharing or Dispatcher(ray)
        self._shares = sharing is not None
        self._line = self._dispatcher.open_line(workspace)
        self._admitting = threading.Lock()  # two tabs must not both take the last place
        self.workspace = workspace
        self.local = self._dispatcher.local
        self.workers = self._dispatcher.workers

    def submit(self, planned: Sequence[Planned]) -> list[Run]:
        with self._admitting:
            admit(self.workspace, planned, self._dispatcher.fair_share)
            self.workspace.runs.add(planned, self._line.owner)
        self._dispatcher.call(self._line)
        return [run for run, _ in planned]

    def resume(self, run_id: str) -> Run:
        """Goes on from the last checkpoint, or from the start if there is none."""
        runs = self.workspace.runs
        run = runs.get(run_id)
        changes = {"status": Status.QUEUED, "note": ""}
        if run.status in RESUMABLE:
            changes["data_reference"] = require_data(self.workspace, run)
        with self._admitting:
            require_places(self.workspace, 1)
            resumed = runs.update(run.id, changes, only_if=RESUMABLE, owner=self._line.owner)
        if not resumed:
            raise InputError(f"`{run_id}` is {runs.get(run_id).status}, so it cannot be resumed.")
        self._dispatcher.call(self._line)
        return runs.get(run_id)

    def wait(
        self, runs: Sequence[Run], watch: Callable[[list[Run]], object] | None = None
    ) -> list[Run]:
        while True:
            latest = (self.workspace.runs.find(run.id) for run in runs)
            unwritten = self._line.unwritten
            now = [r.model_copy(update=unwritten.get(r.id)) for r in latest if r is not None]
            if watch:
                watch(now)
            if not any(run.status.active for run in now):
                return now
            time.sleep(TICK_SECONDS)

    def close(self) -> None:
        """A dispatcher that is shared is closed by whoever made it."""
        if not self._shares:
            self._dispatcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
