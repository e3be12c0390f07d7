"""What a user can ask for: every method's options, side by side."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from convscope.compress.method import (
    AfterTraining,
    BeforeTraining,
    DuringTraining,
    Help,
    Method,
    Option,
)
from convscope.compress.methods import METHODS
from convscope.errors import InputError, suggestion
from convscope.validation import Frozen, located

Epochs = Annotated[
    float | None,
    Field(ge=0, le=10_000),
    Help("Epochs", "Training that wins back what was lost. With 0 there is none.", "N"),
]


def _fields(methods: Iterable[type[Method]]) -> dict[str, Any]:
    return {
        name: (field.annotation, field)
        for method in methods
        for name, field in method.model_fields.items()
    }


_Options: Any = create_model(
    "Options",
    __base__=Frozen,
    format=(Literal[1], 1),
    **_fields(method for method in METHODS if issubclass(method, BeforeTraining)),
    epochs=(Epochs, None),  # left empty, it suits the data
    **_fields(method for method in METHODS if not issubclass(method, BeforeTraining)),
)


class Compression(_Options):
    """A compressed run's settings."""

    def methods(self, stage: type = Method) -> list[Any]:
        """The methods that are asked for, or those of one stage, in the order of their work."""
        return [
            method(**self.model_dump(include=set(method.model_fields)))
            for method in METHODS
            if issubclass(method, stage) and any(getattr(self, s.name) for s in method.switches())
        ]

    @property
    def changes_weights(self) -> bool:
        return bool(self.methods(BeforeTraining))

    @property
    def teaches(self) -> bool:
        return bool(self.methods(DuringTraining))

    @property
    def converts(self) -> bool:
        return bool(self.methods(AfterTraining))

    @property
    def trains(self) -> bool:
        return (self.changes_weights or self.teaches) and self.epochs != 0


OPTIONS = {
    name: Option(name, f) for name, f in Compression.model_fields.items() if name != "format"
}


def make_compression(**options: Any) -> Compression:
    """Checks the options. Where none names a method, the default methods are added."""
    for key in options.keys() - Compression.model_fields.keys():
        nearest = suggestion(key, Compression.model_fields)
        raise InputError(f"Compression has no option `{key}`.{nearest}")
    if not any(switch.name in options for method in METHODS for switch in method.switches()):
        usual = (method.switches()[0] for method in METHODS if method.by_default)
        options |= {switch.name: switch.help.suggested for switch in usual}
    with located():
        asked = Compression.model_validate(options)
    methods = asked.methods()
    if not methods:
        raise InputError("Choose at least one method.")
    for method in methods:
        method.check([other for other in methods if other is not method])
    if asked.teaches and asked.epochs == 0:
        raise InputError("Distillation is a way to train, so it needs more than 0 epochs.")
    if asked.epochs and not asked.trains:
        raise InputError(
            f"{methods[0].title} alone does not train. Leave the epochs out, or add a method."
        )
    return asked
