"""How a network is trained. This module is light to import, so that listing runs is quick."""

from typing import Any, Literal

from pydantic import Field

from convscope.data.augmentation.options import AugmentationOptions
from convscope.errors import InputError, suggestion
from convscope.validation import located

DEFAULT_EPOCHS = 5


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
        default=240, ge=2, le=8192, description="Images a step; fewer if there are few."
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

    @property
    def budget(self) -> str:
        if self.seconds:
            return f"{self.seconds:g} s"
        return f"{self.epochs:g} epoch{'' if self.epochs == 1 else 's'}"

    @property
    def has_budget(self) -> bool:
        """Whether the user gave one."""
        return "epochs" in self.model_fields_set or self.seconds is not None

    @property
    def is_settled(self) -> bool:
        """Whether every option is given, as in a run's record, so that none is left to adapt."""
        return self.model_fields_set == type(self).model_fields.keys()

    @property
    def departures(self) -> dict[str, Any]:
        """The options that can change a result and differ from the preset, but for the budget."""
        preset = PRESETS.get(self.name, PRESETS["fast"])[1]
        ignored = ("name", "epochs", "seconds", "precision", "threads", "device")
        return {k: v for k, v in self if k not in ignored and v != getattr(preset, k)}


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


def make_recipe(preset: "str | Recipe" = "fast", /, **options: Any) -> Recipe:
    """A preset with some options changed. A new optimiser brings its own rate and momentum."""
    if isinstance(preset, str):
        if preset not in PRESETS:
            raise InputError(f"There is no recipe `{preset}`.{suggestion(preset, PRESETS)}")
        preset = PRESETS[preset][1]
    for key in options.keys() - Recipe.model_fields.keys():
        raise InputError(f"A recipe has no option `{key}`.{suggestion(key, Recipe.model_fields)}")
    values = preset.model_dump(exclude_unset=True)  # what stays unset is adapted to the data
    if options.get("optimiser", preset.optimiser) != preset.optimiser:
        values |= {"rate": None, "momentum": None}
    with located():
        return Recipe.model_validate(values | options)
