"""The record of one piece of work: a training, a compression or a search."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal
from uuid import uuid4

from pydantic import AwareDatetime, Field, JsonValue

from convscope.training.recipe import Recipe
from convscope.training.records import Setup
from convscope.validation import Frozen

BLUEPRINT, WEIGHTS, CHECKPOINT = "blueprint.json", "weights.safetensors", "checkpoint.safetensors"
START = "start.safetensors"  # the weights that a child run begins with


def new_id() -> str:
    return f"r{uuid4().hex[:7]}"


MapKind = Literal["map50", "map75", "map50_95"]
# The scores by which runs of each task can be ranked. The first is the usual one.
MEASURES = {
    "classification": {"accuracy": "accuracy"},
    "detection": {"map50": "mAP50", "map75": "mAP75", "map50_95": "mAP50:95"},
}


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


class Kind(StrEnum):
    TRAIN = "train"
    BRANCHES = "branches"  # some of its parent's branches, with the parent's weights
    COMPRESS = "compress"
    SEARCH = "search"
    POLICY = "policy"  # a search for an augmentation policy

    @property
    def makes_model(self) -> bool:
        return self not in (Kind.SEARCH, Kind.POLICY)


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
    kind: Kind = Kind.TRAIN
    settings: dict[str, JsonValue] = {}  # what its kind of job needs beside the recipe
    task: Literal["classification", "detection"] = "classification"

    model: str
    structure: str
    input: tuple[int, int, int]
    params: int
    macs: int
    peak_bytes: int
    file_bytes: int | None = None  # of its ONNX file, where that was measured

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
    val_map50: float | None = Field(None, ge=0, le=1)
    test_map50: float | None = Field(None, ge=0, le=1)
    test_map75: float | None = Field(None, ge=0, le=1)
    test_map50_95: float | None = Field(None, ge=0, le=1)
    test_precision: float | None = Field(None, ge=0, le=1)
    test_recall: float | None = Field(None, ge=0, le=1)
    test_images: int | None = Field(None, ge=1, le=10**9)
    train_seconds: float | None = Field(None, ge=0, allow_inf_nan=False)

    @property
    def measure(self) -> str:
        """The name of `test_score`."""
        return next(iter(MEASURES[self.task].values()))

    @property
    def test_score(self) -> float | None:
        return self.test_map50 if self.task == "detection" else self.test_accuracy

    @property
    def val_score(self) -> float | None:
        return self.val_map50 if self.task == "detection" else self.val_accuracy

    @property
    def budget(self) -> str:
        return " + ".join((*self.earlier, self.recipe.budget))

    @property
    def label(self) -> str:
        return f"{self.name} · {self.data}" + ("" if self.shipped else f" · {self.id}")
