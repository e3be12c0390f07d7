"""The record of one piece of work: a training, a compression or a search."""

from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, model_validator

from convscope.display import Displayed
from convscope.errors import InputError
from convscope.recipe import Recipe
from convscope.tasks import TaskInfo, task_infos
from convscope.training.records import Setup
from convscope.validation import Frozen

BLUEPRINT, WEIGHTS, CHECKPOINT = "blueprint.json", "weights.safetensors", "checkpoint.safetensors"
START = "start.safetensors"  # the weights that a child run begins with
EMBEDDINGS = "embeddings.safetensors"  # of the images so far, where a new last layer is fitted
HITS = "hits.json"  # a string with a 1 for each test image that is right, and else a 0
UNTIL_FINISHED = (START, CHECKPOINT, EMBEDDINGS)


def new_id() -> str:
    return f"r{uuid4().hex[:7]}"


Share = Annotated[float, Field(ge=0, le=1)]
SettingsT = TypeVar("SettingsT", bound=BaseModel)


@cache
def score_keys() -> tuple[str, ...]:
    """A run's record has every task's scores. Those of the other tasks are None."""
    keys = []
    for info in task_infos().values():
        keys += [f"val_{info.main_metric.key}", *(f"test_{metric.key}" for metric in info.metrics)]
    return tuple(keys)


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
    ADDED = "added"  # a model from elsewhere, which has no data and no score
    EVALUATED = "evaluated"  # an added model with its score on one data set
    SEARCH = "search"
    POLICY = "policy"  # a search for an augmentation policy

    @property
    def is_from_elsewhere(self) -> bool:
        """Whether its weights were trained outside Convscope."""
        return self in (Kind.ADDED, Kind.EVALUATED)

    @property
    def makes_model(self) -> bool:
        return self not in (Kind.SEARCH, Kind.POLICY)


class Run(Displayed, Frozen):
    """Beside its fields, it has an attribute for each of `score_keys`, such as `test_accuracy`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Share | None] = Field(init=False)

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
    settings: dict[str, JsonValue] = {}  # as stored; read them with `settings_as`
    task: str = "classification"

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
    data_warnings: tuple[str, ...] = ()
    recipe: Recipe
    seed: int
    setup: Setup | None = None

    progress: float = 0
    seconds_left: float | None = None
    note: str = ""
    test_images: int | None = Field(default=None, ge=1, le=10**9)
    train_seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _with_all_scores(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in data.keys() - cls.model_fields.keys() - set(score_keys()):
            raise InputError(f"`{key}` is not a known key.")
        if data.get("task", "classification") not in list(task_infos()):
            raise InputError("The task is not one that this Convscope knows. Upgrade it.")
        return dict.fromkeys(score_keys()) | data

    if TYPE_CHECKING:

        def __getattr__(self, score: str) -> Any: ...

    @property
    def task_info(self) -> TaskInfo:
        return task_infos()[self.task]

    @property
    def measure(self) -> str:
        """The title of `test_score`."""
        return self.task_info.main_metric.title

    def score(self, metric: str | None = None, split: str = "test") -> float | None:
        """A metric of its task, by default the main one."""
        return getattr(self, f"{split}_{metric or self.task_info.main_metric.key}")

    @property
    def test_score(self) -> float | None:
        return self.score()

    @property
    def val_score(self) -> float | None:
        return self.score(split="val")

    def settings_as(self, kind: type[SettingsT]) -> SettingsT:
        """Its stored settings, as the class that its kind of job defines."""
        return kind.model_validate(self.settings)

    @property
    def budget(self) -> str:
        return " + ".join((*self.earlier, self.recipe.budget))

    @property
    def label(self) -> str:
        if self.kind is Kind.ADDED:
            return f"{self.name} · added"
        return f"{self.name} · {self.data}" + ("" if self.shipped else f" · {self.id}")
