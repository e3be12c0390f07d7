"""The trials of a search: the file that the page draws, and that the search resumes from."""

import json
from enum import StrEnum
from typing import Any, Literal

from convscope.errors import InputError
from convscope.search.networks.space import Picks
from convscope.validation import Frozen, located

RECORD, FORMAT = "trials.json", 1


class State(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped early"
    FAILED = "failed"
    REJECTED = "rejected"  # without training


class Look(Frozen):
    """How a trial stood part of the way through."""

    training: float
    validation: float


class Branch(Frozen):
    accuracy: float
    macs: int


class Trial(Frozen):
    number: int
    picks: Picks
    state: State
    reason: str = ""
    network: dict[str, Any] | None = None  # kept for every trial that trained
    structure: str = ""
    macs: int = 0
    params: int = 0
    latency_ms: float | None = None
    accuracy: float | None = None  # on the whole validation split; for a detector, mAP50
    looks: tuple[Look, ...] = ()
    branches: dict[str, Branch] = {}
    seconds: float = 0


class Record(Frozen):
    format: Literal[1] = 1
    trials: tuple[Trial, ...] = ()
    paused: Trial | None = None  # the trial that the run's checkpoint belongs to
    seconds: float = 0
    chosen: int | None = None  # the number of the trial that a greedy search ended on
    ending: str = ""

    @classmethod
    def read(cls, content: bytes | None) -> "Record":
        stored = json.loads(content or "{}")
        if stored.get("format", FORMAT) != FORMAT:
            raise InputError("This search was made by a newer Convscope. Upgrade.")
        with located(prefix=f"`{RECORD}` is damaged: "):
            return cls.model_validate(stored)

    def in_state(self, state: State) -> list[Trial]:
        return [trial for trial in self.trials if trial.state is state]

    @property
    def trained(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.state is not State.REJECTED]

    @property
    def best(self) -> Trial | None:
        """The greedy search's choice, or else the most accurate. A tie goes to the cheaper."""
        if self.chosen:
            return self.trials[self.chosen - 1]
        return max(self.in_state(State.FINISHED), key=lambda t: (t.accuracy, -t.macs), default=None)
