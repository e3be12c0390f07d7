"""The record of one training."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal
from uuid import uuid4

from pydantic import AwareDatetime, Field

from convscope.training.recipe import Recipe
from convscope.training.records import Setup
from convscope.validation import Frozen

BLUEPRINT, WEIGHTS, CHECKPOINT = "blueprint.json", "weights.safetensors", "checkpoint.safetensors"
START = "start.safetensors"  # the weights that a child run begins with


def new_id() -> str:
    return f"r{uuid4().hex[:7]}"


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"
    FAILED = "failed"

    @property
    def active(self) -> bool:
        return self in (Status.QUEUED, Status.RUNNING)


class Run(Frozen):
    format: Literal[1] = 1
    id: str = Field(default_factory=new_id)
    name: str = Field(min_length=1, max_length=120)
    status: Status = Status.QUEUED
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    study: str = ""  # shared by the runs that were queued together
    parent: str | None = None
    earlier: tuple[str, ...] = ()  # the budgets of the runs that this one continues
    shipped: bool = False

    model: str
    structure: str
    input: tuple[int, int, int]
    params: int
    macs: int
    peak_bytes: int

    data: str
    data_reference: str
    fingerprint: str = ""
    recipe: Recipe
    seed: int
    setup: Setup | None = None

    progress: float = 0
    seconds_left: float | None = None
    note: str = ""
    val_accuracy: float | None = Field(None, ge=0, le=1)
    test_accuracy: float | None = Field(None, ge=0, le=1)
    test_images: int | None = Field(None, ge=1, le=10**9)
    train_seconds: float | None = Field(None, ge=0, allow_inf_nan=False)

    @property
    def budget(self) -> str:
        return " + ".join((*self.earlier, self.recipe.budget))

    @property
    def label(self) -> str:
        return f"{self.name} · {self.data}" + ("" if self.shipped else f" · {self.id}")
