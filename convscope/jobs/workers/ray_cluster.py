"""Workers on a Ray cluster. Data, checkpoints and events travel through Ray, not through files."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Any

from convscope.errors import InputError, first_line
from convscope.jobs.protocol import Event, Job, Orders, WorkerLostError, guarded


class _Actor:
    """Runs one job on the cluster. Orders arrive on a second thread meanwhile."""

    def __init__(self) -> None:
        self.orders = Orders()

    def run(self, job: Job) -> Iterator[Event]:
        yield from guarded(job, lambda: self.orders)

    def order(self, orders: Orders) -> None:
        self.orders = orders


class RayWorker:
    def __init__(self, ray: Any, actor: Any) -> None:
        self._ray = ray
        self._actor = actor

    def run(self, job: Job) -> Iterator[Event]:
        try:
            for reference in self._actor.run.remote(job):
                yield self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            raise WorkerLostError(f"The cluster lost the run: {first_line(error)}") from None

    def order(self, orders: Orders) -> None:
        self._actor.order.remote(orders)


class RayWorkers:
    """Every node needs Convscope installed, at the same version."""

    local = False

    def __init__(self, address: str) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise InputError('`--ray` needs the extra: pip install ".[ray]".') from None
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"No Ray cluster answers at `{address}`: {first_line(error)}"
            ) from None
        self._ray = ray
        self._actor_class: Any = ray.remote(_Actor)

    @property
    def cores(self) -> int:
        return max(1, int(self._ray.cluster_resources().get("CPU", 1)))

    @contextlib.contextmanager
    def lease(self, threads: int) -> Iterator[RayWorker]:
        resources = self._ray.cluster_resources()
        gpus = min(1, resources.get("GPU", 0))
        actor = self._actor_class.options(
            num_cpus=threads, num_gpus=gpus, max_concurrency=2
        ).remote()
        try:
            yield RayWorker(self._ray, actor)
        finally:
            if self._ray.is_initialized():
                self._ray.kill(actor)

    def rest(self) -> None:
        """An actor ends with its job, so none is ever idle."""

    def close(self) -> None:
        self._ray.shutdown()
