"""The transforms as they are stored. None holds weights, so seeds of one method share them.

Here are those that the whole engine must know. Any other is defined beside its method.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, SerializeAsAny
from torch import nn

from convscope.errors import InputError
from convscope.validation import Frozen

MAX_TRANSFORMS = 16
MAX_LAYERS = 2000
LayerName = Annotated[str, Field(max_length=200, pattern=r"^\w+(\.\w+)*$")]
Width = Annotated[int, Field(ge=1, le=2**31)]
Share = Annotated[float, Field(gt=0, lt=1)]

_KINDS: dict[str, type["Record"]] = {}


class Record(Frozen):
    """One stored transform. A subclass has a `kind`, and its `str` goes into a run's name.

    Its fields, in their order, are part of a blueprint's structure digest.
    """

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if kind := cls.model_fields.get("kind"):
            _KINDS[kind.default] = cls


def _read_record(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    kind = str(stored.get("kind"))
    if kind not in _KINDS:
        import_module("convscope.compress.methods")  # each registers its own
    if kind not in _KINDS:
        raise InputError(
            f"The model was compressed by `{kind[:40]}`, a method that this Convscope does not "
            "have. Upgrade it."
        )
    return _KINDS[kind].model_validate(stored)


Transform = Annotated[SerializeAsAny[Record], BeforeValidator(_read_record)]


class Reshaping(Record):
    """Replaces layers or their shapes. Each change is a layer's name and arguments for `change`.

    Exported Python files hold `change`, so it may use nothing but PyTorch.
    """

    change: ClassVar[Callable[..., None]]
    changes: tuple[tuple, ...]

    def changes_in(self, network: nn.Module) -> list[tuple]:
        """The changes that apply. Built for inference, a network lacks its training-only layers."""
        present = {name for name, _ in network.named_children()}
        return [change for change in self.changes if change[0].partition(".")[0] in present]

    def replay(self, network: nn.Module) -> None:
        for name, *arguments in self.changes_in(network):
            try:
                type(self).change(network, name, *arguments)
            except AttributeError:
                raise InputError(f"The network has no layer `{name}` to compress.") from None
            except ValueError as error:
                raise InputError(f"`{name}` cannot be compressed as stated: {error}.") from None


class Sparsity(Record):
    """Some weights are zero. They are stored and multiplied like any other number."""

    kind: Literal["weights"] = "weights"
    share: Share

    def __str__(self) -> str:
        return f"{percent(self.share)} of weights zeroed"


class Quantisation(Record):
    """The weights are an INT8 ONNX file."""

    kind: Literal["int8"] = "int8"

    def __str__(self) -> str:
        return "INT8"


def percent(share: float) -> str:
    return f"{100 * share:.3g} %"
