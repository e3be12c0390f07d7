"""The one way to plan, submit and wait for work, from the app, the command line and Python."""

import threading
from collections.abc import Callable, Sequence
from typing import Self

from convscope.display import Results
from convscope.jobs import timing
from convscope.jobs.exporting import export_onnx
from convscope.jobs.kinds.train.branches import with_their_branches
from convscope.jobs.planning import Planned, Request, require_machine_memory
from convscope.jobs.scheduler.dispatcher import Dispatcher as Dispatcher
from convscope.jobs.scheduler.queue import Queue
from convscope.model import Blueprint, Model
from convscope.workspace import Run, Status, Workspace

Watch = Callable[[list[Run]], object] | None


class Session:
    """One user's access to the workers. It owns the runs that it submits, until it is closed.

    It has workers of its own, unless it is given a dispatcher that it shares with other sessions.
    """

    def __init__(
        self,
        workspace: Workspace | None = None,
        ray: str | None = None,
        *,
        sharing: Dispatcher | None = None,
    ) -> None:
        self.workspace = workspace or Workspace()
        self.queue = Queue(self.workspace, ray, sharing=sharing)
        self.workers = self.queue.local  # this machine's, for short jobs outside the queue
        self._submitting = threading.Lock()
        self._latest: list[Run] = []

    def plan(self, request: Request) -> list[Planned]:
        """The runs that a request means, with the values that they would use. Stores nothing."""
        local = self.queue.workers.local
        planned = request.plan(self.workspace, self.workers if local else None)
        if local:
            for one in {(one.run.structure, one.run.recipe.batch): one for one in planned}.values():
                require_machine_memory(one.blueprint, one.run.recipe.batch)
        return planned

    def submit(self, request: Request) -> list[Run]:
        """Queues a request's runs. Asked twice, as by a double click, it queues them once."""
        with self._submitting:
            planned = self.plan(request)
            if not self._is_under_way([one.run for one in planned]):
                self._latest = self.queue.submit(planned)
            return self._latest

    def resume(self, run_id: str) -> Run:
        return self.queue.resume(run_id)

    def wait(self, runs: Sequence[Run], watch: Watch = None) -> Results[Run]:
        """Returns the runs once they have ended, each followed by those that its branches make."""
        ended = with_their_branches(self.queue.wait(runs, watch), self.workspace.runs.all())
        return Results(ended, workspace=self.workspace)

    def run(self, request: Request, watch: Watch = None) -> Results[Run]:
        if self.queue.workers.local:
            self.workers.warm_up()  # it imports PyTorch while the request is planned
        return self.wait(self.submit(request), watch)

    def known_latencies(self) -> dict[str, timing.Latency]:
        return timing.known_latencies(self.workspace)

    def measure_latency(self, what: Blueprint | Run) -> timing.Latency:
        """Times a network in PyTorch and ONNX Runtime, and keeps the figures."""
        return timing.measure_latency(self.workspace, self.workers, what)

    def time_in_pytorch(self, blueprint: Blueprint) -> timing.Latency:
        return timing.time_quietly(self.workspace, self.workers, blueprint, with_onnx=False)

    def export_onnx(self, model: Model) -> bytes:
        return export_onnx(self.workers, model)

    def close(self) -> None:
        self.queue.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _is_under_way(self, runs: Sequence[Run]) -> bool:
        """Whether these are the runs that were last submitted, and those have not ended."""
        if list(map(_essence, runs)) != list(map(_essence, self._latest)):
            return False
        now = [self.workspace.runs.find(run.id) for run in self._latest]
        healthy = all(run and (run.status.active or run.status is Status.FINISHED) for run in now)
        return healthy and any(run and run.status.active for run in now)


def _essence(run: Run) -> dict[str, object]:
    return run.model_dump(exclude={"id", "created", "study"})
