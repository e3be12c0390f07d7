"""A lesson, as its file describes it."""

import hashlib
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from convscope.display import Displayed
from convscope.errors import InputError, suggestion
from convscope.recipe import Recipe, make_recipe
from convscope.validation import FormatError, Frozen, at_format, located

if TYPE_CHECKING:
    from convscope.architecture import Architecture

FORMAT, MOST_SEEDS, LARGEST_WEIGHT = 1, 20, 100
# The figures that each probe gives.
UNTRAINED_PROBES = {
    "kernel": ("filtered", "worked-sum", "response"),
    "costs": ("macs", "params"),
    "latency": ("latency",),
}
PROBES = UNTRAINED_PROBES | {
    "scores": ("accuracy", "training-loss"),
    "fields": ("influence", "field-sides", "busy-share"),
    "gates": ("gates", "gate-spread", "gated-accuracy"),
    "reach": ("reach",),
    "twins": ("likeness", "likeness-by-layer", "pairs"),
    "marks": ("marked-accuracy", "heatmaps", "peaks"),
}
BY_ARM = ("accuracy", "macs", "params", "latency", "likeness")  # with one entry for each arm
Weight = Annotated[float, Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]
Row = tuple[Weight, Weight, Weight]
Kernel = tuple[Row, Row, Row]


def _require(word: str, known: Any, what: str, *place: str | int) -> None:
    if word not in known:
        raise FormatError(f"There is no {what} `{word}`.{suggestion(word, known)}", place)


class Arm(Frozen):
    """One of the networks that an experiment sets side by side."""

    name: str = Field(min_length=1, max_length=40)
    network: str | dict[str, Any]  # a gallery name, or a description as Build saves it
    marked: bool = False  # learns from images with a mark that gives the class away

    def architecture(self) -> "Architecture":
        from convscope.architecture import Architecture, gallery

        with located(prefix=f"The arm `{self.name}`: "):
            if isinstance(self.network, str):
                return gallery.load(self.network).replace(name=self.name)
            return Architecture.from_data(self.network | {"name": self.name})


class Experiment(Frozen):
    arms: tuple[Arm, ...] = Field((), max_length=10)
    data: str = "fashion-mini"
    recipe: dict[str, Any] = {}  # a preset's `name`, and the options that differ from it
    seeds: int = Field(3, ge=1, le=MOST_SEEDS)  # for latency, how often each arm is timed
    layer: str | None = None  # the one that probes look at closely; by default the last with maps
    kernel: Kernel = ((0, 0, 0), (0, 1, 0), (0, 0, 0))
    photo: str = "cat"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({arm.name for arm in self.arms}) < len(self.arms):
            raise FormatError("Two arms have one name. Rename one.", ("arms",))
        with located("recipe"):
            self.training_recipe()
        return self

    def training_recipe(self) -> Recipe:
        options = dict(self.recipe)
        return make_recipe(str(options.pop("name", "fast")), **options)

    def changed(self, seeds: int | None, options: dict[str, Any]) -> Self:
        """On another budget. `options` are the recipe's."""
        changes = {"seeds": self.seeds if seeds is None else seeds, "recipe": self.recipe | options}
        with located():
            return self.model_validate(dict(self) | changes)


class Choice(Frozen):
    text: str
    below: float | None = None  # it claims the values from the choice before it up to here


class Prediction(Frozen):
    """A quantity that is worked out from the result, and choices that divide its range."""

    ask: str
    quantity: str  # its name, as the subject of a sentence
    measure: str
    of: str
    minus: str | None = None
    over: str | None = None
    spread: bool = False  # the highest value less the lowest, in place of their mean
    choices: tuple[Choice, ...] = Field(min_length=2, max_length=6)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.minus) + bool(self.over) + self.spread > 1:
            raise InputError("Give only one of `minus`, `over` and `spread`.")
        rising = all(low < high for low, high in pairwise(self.limits))
        if not rising or len(self.limits) != len(self.choices) - 1 or self.choices[-1].below:
            message = "Every choice but the last needs a `below`, each higher than the one before."
            raise FormatError(message, ("choices",))
        return self

    @property
    def limits(self) -> list[float]:
        return [choice.below for choice in self.choices if choice.below is not None]


class Exhibit(Frozen):
    show: str
    title: str
    caption: str = ""
    against: str | None = None  # a second measure, for the horizontal axis
    gap: tuple[str, str] | None = None  # two entries whose difference is put into words


class Step(Frozen):
    """A way on from the lesson, into another page."""

    page: Literal["build", "compare", "features", "explain"]
    text: str
    arm: str | None = None
    run: str | None = None  # one that ships, for when the arm has no run at hand


class Lesson(Displayed, Frozen):
    format: int
    id: str = ""  # from the file's name
    topic: str = Field(max_length=30)
    question: str
    background: str
    terms: dict[str, str] = {}
    prediction: Prediction
    experiment: Experiment
    figures: tuple[Exhibit, ...] = Field(min_length=1)
    explanation: str
    further: tuple[Step, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _check_format(cls, data: Any) -> Any:
        return at_format(data, FORMAT)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        figures = [name for names in PROBES.values() for name in names]
        arms = [arm.name for arm in self.experiment.arms]
        _require(self.prediction.measure, figures, "figure", "prediction", "measure")
        asked = self.prediction
        if asked.measure in BY_ARM:
            for name in filter(None, (asked.of, asked.minus, asked.over)):
                _require(name, arms, "arm", "prediction")
        for index, exhibit in enumerate(self.figures):
            for name in filter(None, (exhibit.show, exhibit.against)):
                _require(name, figures, "figure", "figures", index)
            for name in exhibit.gap if exhibit.gap and exhibit.show in BY_ARM else ():
                _require(name, arms, "arm", "figures", index)
        for index, step in enumerate(self.further):
            if step.arm or not step.run:
                _require(step.arm or "", arms, "arm", "further", index)
        if not arms and self.probes != ["kernel"]:
            raise FormatError("These figures need networks. Add `arms`.", ("experiment",))
        return self

    @property
    def probes(self) -> list[str]:
        """Those that give the figures which the lesson uses."""
        used = {self.prediction.measure, *(n for e in self.figures for n in (e.show, e.against))}
        return [probe for probe, names in PROBES.items() if used.intersection(names)]

    @property
    def trains(self) -> bool:
        return not UNTRAINED_PROBES.keys() >= set(self.probes)

    @property
    def digest(self) -> str:
        """Changes when earlier results no longer answer the lesson, and not with its wording."""
        asked = self.experiment.model_dump_json(exclude_defaults=True), self.probes
        return hashlib.sha256(repr(asked).encode()).hexdigest()[:12]
