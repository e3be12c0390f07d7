"""A paper's table as a file: arms that train on the same data, with the same budget and seeds."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from convscope.architecture import Architecture, edits, gallery
from convscope.architecture.layers import find_entry
from convscope.architecture.yaml_reader import MAX_BYTES, read_yaml
from convscope.data.builtin.catalogue import DEFAULT
from convscope.display import Displayed
from convscope.errors import InputError, suggestion
from convscope.recipe import make_recipe
from convscope.resources import ASSETS
from convscope.tasks import task_infos
from convscope.validation import Frozen, at_format, located
from convscope.workspace import Run

FOLDER = ASSETS / "studies"
BUDGET = ("epochs", "seconds")


def require_metric(key: str) -> str:
    """Refuses a metric by which no task ranks its runs."""
    known = [metric for info in task_infos().values() for metric in info.rankings]
    if key not in known:
        raise InputError(f"There is no measure `{key}`. Use {', '.join(known)}.")
    return key


MetricKey = Annotated[str, AfterValidator(require_metric)]


class Membership(BaseModel):
    """What a run's `settings` say of its place in a study."""

    ready_made: str  # the study's title
    arm: str
    position: int
    varied: list[str]
    quoted: str
    quoted_branches: dict[str, str]
    map: str = "map50"
    branches: list[str] = Field(default=[], exclude=True)

    @classmethod
    def of(cls, run: Run) -> Self | None:
        """Reads a run's place. None if it belongs to no study."""
        try:
            return run.settings_as(cls)
        except ValidationError:
            return None


class Edit(Frozen):
    block: str | None = None
    layers: tuple[str, ...] = ()
    swap: str | None = None
    options: dict[str, Any] = Field({}, alias="set")

    @model_validator(mode="after")
    def _check_is_whole(self) -> Self:
        if bool(self.block) == bool(self.layers):
            raise InputError("An edit picks its layers by `block` or by `layers`. Give one.")
        if not self.swap and not self.options:
            raise InputError("An edit needs `set`, `swap` or both.")
        return self

    def apply(self, net: Architecture) -> Architecture:
        ids = [net.layers[net.index(layer_id)].id for layer_id in self.layers]
        if self.block:
            name = find_entry(self.block, net.entries).name
            ids = [layer.id for layer in net.layers if layer.block == name]
            if not ids:
                raise InputError(f"`{net.name}` has no `{name}`.")
        if self.swap:
            return edits.swap(net, ids, self.swap, **self.options)
        for layer_id in ids:
            net = edits.update(net, layer_id, self.options)
        return net


class Arm(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(min_length=1, max_length=80)
    network: str | None = None
    edits: tuple[Edit, ...] = ()
    options: dict[str, Any] = {}
    quoted: str = ""
    quoted_branches: dict[str, str] = {}

    @field_validator("options")
    @classmethod
    def _check_budget_is_shared(cls, options: dict[str, Any]) -> dict[str, Any]:
        if options.keys() & {*BUDGET, "name"}:
            raise InputError("All arms share one budget and recipe. Set those for the study.")
        return options


class Study(Displayed, Frozen):
    format: Literal[1] = 1
    title: str = Field(min_length=1, max_length=120)
    about: str = ""
    paper: str = ""
    data: str = DEFAULT
    recipe: str = "fast"
    options: dict[str, Any] = {}
    seeds: int = Field(3, ge=1, le=20)
    map: MetricKey = "map50"  # by which detectors are ranked
    network: str | None = None
    arms: tuple[Arm, ...] = Field(min_length=1, max_length=50)

    @classmethod
    def from_data(cls, data: Any) -> Self:
        with located():
            if not isinstance(data, dict):
                raise InputError("A study needs keys such as `title` and `arms`.")
            return cls.model_validate(at_format(data, 1))

    @model_validator(mode="after")
    def _check_arms(self) -> Self:
        with located("options" if self.options else "recipe"):
            recipe = make_recipe(self.recipe, **_without_policy(self.options))
        for position, arm in enumerate(self.arms):
            with located("arms", position, prefix=f"In the arm `{arm.name}`: "):
                if arm.name in (other.name for other in self.arms[:position]):
                    raise InputError("Another has the same name. Rename one.")
                make_recipe(recipe, **_without_policy(arm.options))
                self.network_of(arm)
        return self

    @property
    def varied(self) -> list[str]:
        """The options of the recipe in which arms differ."""
        return sorted({key for arm in self.arms for key in arm.options})

    def network_of(self, arm: Arm) -> Architecture:
        name = arm.network or self.network
        if not name:
            raise InputError("`network` is missing. Give it for the arm or for the study.")
        net = gallery.load(name)
        for edit in arm.edits:
            net = edit.apply(net)
        return net.replace(name=arm.name, about="", year=None)


def study_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


@cache
def shipped_study(name: str) -> Study:
    if name not in study_names():
        raise InputError(f"There is no study `{name}`.{suggestion(name, study_names())}")
    return _read(FOLDER / f"{name}.yaml")


def find_study(name: str | Path) -> Study:
    """Reads a study that ships, or one from a file."""
    path = Path(name).expanduser()
    if str(name) in study_names() or not (path.suffix or path.is_file()):
        return shipped_study(str(name))
    if not path.is_file():
        raise InputError(f"There is no file `{name}`.")
    return _read(path)


def _without_policy(options: dict[str, Any]) -> dict[str, Any]:
    """Drops the policy, which may be saved in a workspace, and so is checked when planning."""
    return {key: value for key, value in options.items() if key != "policy"}


def _read(path: Path) -> Study:
    try:
        with path.open("rb") as file:
            return read_yaml(file.read(MAX_BYTES + 1), Study.from_data)
    except InputError as error:
        raise InputError(f"`{path.name}`: {error}") from None
