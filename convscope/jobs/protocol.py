"""What passes between a job and its owner. A job never opens the workspace's database."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from convscope.errors import InputError
from convscope.training.records import Point
from convscope.usercode.running import describe
from convscope.workspace.run import Run


@dataclass(frozen=True)
class Orders:
    stop: bool = False
    spare_core: bool = False


@dataclass(frozen=True)
class Update:
    """New values for fields of the job's run."""

    changes: dict[str, Any]
    curve: tuple[Point, ...] | None = None


@dataclass(frozen=True)
class File:
    name: str
    content: bytes


@dataclass(frozen=True)
class Child:
    """A finished run that the job's own gives rise to. Sent again under its id, it is ignored."""

    run: Run
    files: dict[str, bytes]


@dataclass(frozen=True)
class Failure:
    message: str


Event = Update | File | Child | Failure


class Job(Protocol):
    def events(self, orders: Callable[[], Orders]) -> Iterator[Event]: ...


class WorkerLostError(Exception):
    """The process or machine that ran a job is gone."""


class Worker(Protocol):
    def run(self, job: Job) -> Iterator[Event]: ...

    def order(self, orders: Orders) -> None: ...


class Workers(Protocol):
    """A place where jobs run."""

    local: bool

    @property
    def cores(self) -> int: ...

    def lease(self, threads: int) -> AbstractContextManager[Worker]: ...

    def rest(self) -> None:
        """Nothing is waiting, so idle workers may be let go."""

    def close(self) -> None: ...


def guarded(job: Job, orders: Callable[[], Orders]) -> Iterator[Event]:
    """A job's events, ending in a `Failure` if it raises."""
    try:
        # Ray sends values into a generator, which `yield from` would pass on to plain iterators.
        for event in job.events(orders):  # noqa: UP028
            yield event
    except InputError as error:
        yield Failure(str(error))
    except Exception as error:
        traceback.print_exc()
        yield Failure(describe(error))
