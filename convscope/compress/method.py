"""What a compression method consists of. Its form, flags and docs are derived from this."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo
from torch import Tensor, nn

from convscope.analysis.calls import module_calls
from convscope.data.dataset import DataSet
from convscope.errors import InputError
from convscope.model import Blueprint, Model
from convscope.training.callbacks import Callback
from convscope.training.factory import ObjectiveWrapper
from convscope.transforms import Record
from convscope.validation import Frozen

SHARE = "SHARE"  # the metavar of an option from 0 to 1, which the form shows as a percentage


@dataclass(frozen=True)
class Help:
    """How an option is shown. It goes into the field's `Annotated` type.

    An option with a `suggested` value is a switch: setting it asks for the method. The form starts
    from that value, which may be a function of the parent's `Summary`.
    """

    label: str
    text: str
    metavar: str = ""
    suggested: Any = None


@dataclass(frozen=True)
class Option:
    """A field as forms, flags and docs need it."""

    name: str
    field: FieldInfo

    @property
    def help(self) -> Help:
        return next(entry for entry in self.field.metadata if isinstance(entry, Help))

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def kind(self) -> type:
        """The type of a value that is not empty."""
        first = (*get_args(self.field.annotation), self.field.annotation)[0]
        return first if isinstance(first, type) else type(first)

    @property
    def choices(self) -> tuple[Any, ...]:
        annotation = self.field.annotation
        return get_args(annotation) if get_origin(annotation) is Literal else ()

    def bound(self, name: Literal["ge", "le"]) -> Any:
        limits = (getattr(entry, name) for entry in self.field.metadata if hasattr(entry, name))
        return next(map(self.kind, limits), None)


@dataclass(frozen=True)
class Inputs:
    """What a method may use for its work, beside the network."""

    blueprint: Blueprint  # as it is before this method
    data: DataSet
    batches: Sequence[Tensor]  # a fixed sample of training images


class Method(Frozen):
    """A way to compress. Its fields are its options, and share one namespace with all others'."""

    title: ClassVar[str]
    about: ClassVar[str]
    saves: ClassVar[str]
    order: ClassVar[int]  # methods are applied from the lowest
    record: ClassVar[type[Record]]
    by_default: ClassVar[bool] = False

    @classmethod
    def options(cls) -> list[Option]:
        return [Option(name, field) for name, field in cls.model_fields.items()]

    @classmethod
    def switches(cls) -> list[Option]:
        """The options that ask for this method. The first is the usual one."""
        return [option for option in cls.options() if option.help.suggested is not None]

    def check(self, others: Sequence["Method"]) -> None:
        """Refuses options that contradict each other, or the other methods that were asked for."""

    @abstractmethod
    def plan(self, blueprint: Blueprint, parent: Blueprint) -> Record:
        """The transform that it would add to `blueprint`. Refuses what cannot be done."""

    def remark(self, result: Blueprint) -> str:
        """A sentence on where the result departs from what was asked for, if it does."""
        return ""

    @classmethod
    def callbacks(cls, network: nn.Module) -> list[Callback]:
        """What keeps its work intact while the network trains, in this compression or a later."""
        return []


class BeforeTraining(Method):
    """Changes trained weights, so that the network needs training to recover."""

    @abstractmethod
    def apply(self, network: nn.Module, transform: Any, inputs: Inputs) -> Record | None:
        """Changes `network` in place, as the planned `transform` says.

        If the shapes depend on the weights, it returns the transform that it really made.
        """


class DuringTraining(Method):
    """Changes what is minimised. It can train a student in place of the parent."""

    @abstractmethod
    def objective(self, student: Blueprint, teacher: Model) -> ObjectiveWrapper: ...


class AfterTraining(Method):
    """Converts the trained model to an ONNX file, which is then the result."""

    @abstractmethod
    def convert(self, model: Model, inputs: Inputs) -> bytes: ...


M = TypeVar("M", bound=type[Method])
REGISTERED: list[type[Method]] = []


def register(method: M) -> M:
    REGISTERED.append(method)
    return method


def require_dense(blueprint: Blueprint) -> None:
    if blueprint.sparsity:
        raise InputError(
            f"This `{blueprint.name}` has zeroed weights, which reshaping its layers would undo. "
            "Start from the run that it was made from, and ask for both methods at once."
        )


def keeps_output_shapes(blueprint: Blueprint, transform: Record) -> bool:
    """Whether the transformed network still runs, and gives outputs of the same shapes."""
    try:
        changed = module_calls(blueprint.transformed(transform))
    except (InputError, AttributeError):
        return False
    return changed[""][0].shapes == module_calls(blueprint)[""][0].shapes


def layer_weights(network: nn.Module) -> dict[str, Tensor]:
    """The weights of its convolutions and linear layers, by their names in the state dict."""
    return {
        f"{name}.weight": layer.weight
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv2d | nn.Linear)
    }


def require_weights(blueprint: Blueprint) -> None:
    if not layer_weights(blueprint.skeleton()):
        raise InputError(f"`{blueprint.name}` has no convolution or linear layer to compress.")
