"""How a network is trained. This module is light to import, so that listing runs is quick."""

from typing import Any, Literal, Self

from pydantic import Field, JsonValue

from convscope.data.augmentation.options import AugmentationOptions
from convscope.errors import InputError, suggestion
from convscope.validation import located

DEFAULT_EPOCHS = 5
ELSEWHERE = "trained elsewhere"  # names the recipe of an added model, of which nothing is known
NOT_IN_SUMMARY = ("name", "epochs", "seconds", "branch_loss")
FEWEST_STEPS_AN_EPOCH = 16
LEARNING_RATES = {"muon": 0.16, "sgd": 0.1, "adam": 1e-3, "adamw": 2e-3, "rmsprop": 3e-4}
MUON_MOMENTUM, MOMENTUM = 0.7, 0.9
TRAINED_RATE_SHARE = 0.3  # weights that are already trained are moved more gently


class Recipe(AugmentationOptions):
    name: str = "fast"
    epochs: float = Field(
        default=DEFAULT_EPOCHS,
        gt=0,
        le=10_000,
        description="Passes over the data; fractions are allowed. Left alone, it suits the data.",
    )
    seconds: float | None = Field(
        default=None, gt=0, le=10**7, description="A budget of time, in place of epochs."
    )
    batch: int = Field(
        default=240, ge=2, le=8192, description="Images a step. Left alone, it suits the data."
    )
    optimiser: Literal["muon", "sgd", "adam", "adamw", "rmsprop"] = Field(
        default="muon", description="Muon trains the convolutions, and leaves the rest to AdamW."
    )
    rate: float | None = Field(
        default=None,
        gt=0,
        le=10**6,
        description="The peak learning rate. Left empty, it suits the optimiser.",
    )
    momentum: float | None = Field(
        default=None, ge=0, lt=1, description="Left empty, it suits the optimiser."
    )
    weight_decay: float = Field(default=0, ge=0, le=1, description="Pulls weights towards zero.")
    schedule: Literal["linear", "cosine", "one-cycle", "step", "plateau", "constant"] = Field(
        default="linear", description="How the learning rate changes."
    )
    sam: float = Field(
        default=0,
        ge=0,
        le=10,
        description="The radius of sharpness-aware minimisation. Doubles the work.",
    )
    clipping: float = Field(
        default=0,
        ge=0,
        le=10,
        description="Adaptive clipping: a gradient's largest size relative to its weight.",
    )
    smoothing: float = Field(default=0.1, ge=0, lt=1, description="Label smoothing.")
    loss: Literal["cross-entropy", "focal"] = Field(
        default="cross-entropy",
        description="The focal loss is class-balanced: it favours rare classes.",
    )
    branch_loss: bool = Field(
        default=True,
        description="Adds a loss for each side output, such as POSS-CNN's branches. "
        "Off, only the joint output is trained.",
    )
    transfer: Literal["auto", "fine-tune", "frozen"] = Field(
        default="auto",
        description="With trained weights: train all layers (as auto does), or only the last.",
    )
    keep_statistics: bool = Field(
        default=False, description="With trained weights: batch normalisation keeps its statistics."
    )
    head_start: bool = Field(
        default=True,
        description="Starts convolutions near the identity, so that depth does not slow learning.",
    )
    progressive: bool = Field(
        default=True,
        description="Begins on smaller images, where the network and the data allow it.",
    )
    size: int | None = Field(
        default=None, ge=8, le=1024, description="The images' side. Left empty, it suits the data."
    )
    test_size: int | None = Field(
        default=None, ge=8, le=1024, description="Another side for testing and use."
    )
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto", description="With auto, a short trial picks the faster."
    )
    threads: int | None = Field(
        default=None, ge=1, le=256, description="Left empty, runs share the cores."
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(
        default="auto", description="With auto, a GPU if any."
    )

    # The record of `resolved`. Neither is an option.
    fixed: tuple[str, ...] = ()  # `batch` and `rate`, where the user has set them
    unresolved: dict[str, JsonValue] | None = None  # what the options that it filled in were

    def resolved(self, training_images: int, flips: bool, *, trained: bool = False) -> Self:
        """The recipe with the values that training really uses, such as its batch and rate.

        `flips` says whether a mirrored image keeps its class, and `trained` whether the weights
        have learned before. A recipe that is resolved already stays as it is.
        """
        if self.unresolved is not None:
            return self
        rate = self.rate or LEARNING_RATES[self.optimiser]
        if trained and self.transfer != "frozen" and "rate" not in self.fixed:
            rate = float(f"{TRAINED_RATE_SHARE * rate:.12g}")
        usual_momentum = MUON_MOMENTUM if self.optimiser == "muon" else MOMENTUM
        values: dict[str, Any] = {
            "batch": max(2, self.batch_size(training_images)),
            "flip": flips if self.flip is None else self.flip,
            "rate": rate,
            "momentum": usual_momentum if self.momentum is None else self.momentum,
        }
        if trained:
            values |= {"head_start": False, "progressive": False}
        if self.transfer == "frozen":  # each image passes through the network once, as it is
            values |= dict(AugmentationOptions(flip=False))
        given = self.model_dump(mode="json")
        before = {key: given[key] for key in values if given[key] != values[key]}
        return self.model_validate(given | values | {"unresolved": before})

    def batch_size(self, training_images: int) -> int:
        """Unless the user set it, the batch shrinks until an epoch has enough steps to learn in."""
        if self.unresolved is not None or "batch" in self.fixed:
            return min(self.batch, training_images)
        enough = max(10, training_images // FEWEST_STEPS_AN_EPOCH // 10 * 10)
        return min(self.batch, enough, training_images)

    @property
    def given(self) -> dict[str, Any]:
        """The values that are set, as they were before `resolved`. The rest adapt to the data."""
        values = self.model_dump(exclude_unset=True, exclude={"unresolved"})
        return values | (self.unresolved or {})

    def changed(self, **values: Any) -> Self:
        """An unresolved copy with other values, which do not count as the user's own."""
        given = self.given
        if values.get("optimiser", self.optimiser) != self.optimiser:
            fixed = tuple(name for name in self.fixed if name != "rate")
            given |= {"rate": None, "momentum": None, "fixed": fixed}
        with located():
            return self.model_validate(given | values)

    @property
    def budget(self) -> str:
        if self.name == ELSEWHERE:
            return self.name
        if self.seconds:
            return f"{self.seconds:g} s"
        return f"{self.epochs:g} epoch{'' if self.epochs == 1 else 's'}"

    @property
    def summary(self) -> str:
        """The preset, the budget, and every option that has an effect, in one line."""
        if self.name == ELSEWHERE:
            return self.name
        values = {name: getattr(self, name) for name in OPTIONS if name not in NOT_IN_SUMMARY}
        used = [
            option_text(name, value)
            for name, value in values.items()
            if value and value not in ("auto", "none")
        ]
        return ", ".join([self.name, self.budget, *used])

    @property
    def has_budget(self) -> bool:
        """Whether the user gave one."""
        return "epochs" in self.model_fields_set or self.seconds is not None

    @property
    def is_settled(self) -> bool:
        """Whether every option is given, as in a run's record, so that none is left to adapt."""
        return self.model_fields_set.issuperset(OPTIONS)

    @property
    def departures(self) -> dict[str, Any]:
        """The options that can change a result and differ from the preset, but for the budget."""
        preset = PRESETS.get(self.name, PRESETS["fast"])[1]
        ignored = ("name", "epochs", "seconds", "precision", "threads", "device")
        values = dict(self.changed() if self.unresolved else self)
        compared = (key for key in OPTIONS if key not in ignored)
        return {key: values[key] for key in compared if values[key] != getattr(preset, key)}


OPTIONS = tuple(name for name in Recipe.model_fields if name not in ("fixed", "unresolved"))

_PLAIN: dict[str, Any] = {"head_start": False, "progressive": False, "smoothing": 0}
_TRANSFER: dict[str, Any] = {"head_start": False, "progressive": False, "optimiser": "adamw"}
_SGD: dict[str, Any] = _PLAIN | {
    "optimiser": "sgd",
    "momentum": 0.9,
    "weight_decay": 5e-4,
    "crop": 4,
}


def _like(base: dict[str, Any], **options: Any) -> Recipe:
    return Recipe.model_validate(base | options)


PRESETS: dict[str, tuple[str, Recipe]] = {
    recipe.name: (about, recipe)
    for about, recipe in (
        ("Reaches a given accuracy soonest. Trained weights are fine-tuned.", Recipe()),
        (
            "Transfer: fits a new last layer to trained weights, then trains all layers gently.",
            _like(_TRANSFER, name="fine-tune", transfer="fine-tune", batch=60),
        ),
        (
            "Transfer in seconds: computes features once, and trains only a new last layer.",
            _like(
                _TRANSFER,
                name="frozen",
                transfer="frozen",
                batch=64,
                rate=3e-3,
                flip=False,
                weight_decay=0.5,
            ),
        ),
        (
            "Classic SGD with momentum and a one-cycle schedule.",
            _like(
                _SGD, name="sgd", batch=128, rate=0.2, schedule="one-cycle", crop=2, smoothing=0.1
            ),
        ),
        (
            "GoogLe2Net's: SGD, halving the rate on a plateau.",
            _like(_SGD, name="google2net", batch=64, rate=0.01, schedule="plateau"),
        ),
        (
            "PDNet's batch, rate and momentum.",
            _like(_SGD, name="pdnet", batch=16, rate=0.01, momentum=0.937),
        ),
        (
            "CondenseNeXtV2's batch, focal loss and AutoAugment, with CondenseNet's cosine SGD.",
            _like(
                _SGD,
                name="condensenext-v2",
                batch=64,
                rate=0.1,
                weight_decay=1e-4,
                schedule="cosine",
                loss="focal",
                policy="autoaugment",
            ),
        ),
        (
            "POSS-CNN states no settings, so this is plain Adam without augmentation.",
            _like(
                _PLAIN,
                name="poss-cnn",
                batch=64,
                optimiser="adam",
                schedule="constant",
                flip=False,
            ),
        ),
        (
            "The survey's most common settings: SGD, dividing the rate by ten twice.",
            _like(_SGD, name="survey", batch=256, rate=0.1, weight_decay=1e-4, schedule="step"),
        ),
    )
}


def option_text(name: str, value: Any) -> str:
    """An option and its value in words, as in `batch 60`, `flip` or `no zoom`."""
    words = "learning rate" if name == "rate" else name.replace("_", " ")
    if value is None:
        return f"automatic {words}"
    if not value:
        return f"no {words}"
    return words if value is True else f"{words} {value}"


def make_recipe(preset: "str | Recipe" = "fast", /, **options: Any) -> Recipe:
    """A preset with some options changed. A new optimiser brings its own rate and momentum."""
    if isinstance(preset, str):
        if preset not in PRESETS:
            raise InputError(f"There is no recipe `{preset}`.{suggestion(preset, PRESETS)}")
        preset = PRESETS[preset][1]
    for key in options.keys() - OPTIONS:
        raise InputError(f"A recipe has no option `{key}`.{suggestion(key, OPTIONS)}")
    recipe = preset.changed(**options)
    kept = set(recipe.fixed) - options.keys()
    fixed = kept | {key for key in ("batch", "rate") if options.get(key) is not None}
    return recipe.changed(fixed=tuple(sorted(fixed)))
