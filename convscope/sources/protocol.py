"""What the engine asks of a network, wherever it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import JsonValue
from torch import nn

from convscope.architecture import Architecture
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.usercode import Files


class PythonCode(NamedTuple):
    """Standalone code for a network. `call` is the expression that builds it."""

    imports: set[str]
    definitions: list[str]
    call: str
    helpers: tuple[Callable[..., object], ...] = ()  # our own, whose source is to be included
    apart: "PythonCode | None" = None  # a form that keeps users' names apart, should any clash

    def wrapped(self, helper: Callable[..., nn.Module], *arguments: object) -> "PythonCode":
        """The code for passing the network through a helper."""
        call = f"{helper.__name__}({', '.join([self.call, *map(repr, arguments)])})"
        return self._replace(call=call, helpers=(*self.helpers, helper))


class Source(ABC):
    """An immutable, hashable value from which a network is built."""

    has_weights: ClassVar[bool]  # whether `build` can load trained ones

    @classmethod
    @abstractmethod
    def recognises(cls, value: Any) -> bool:
        """Whether a name or stored value is meant for this kind. It need not be valid."""

    @classmethod
    @abstractmethod
    def read(cls, value: Any) -> Self:
        """The source for a value that it recognises. Raises `InputError` for an invalid one."""

    @classmethod
    def code_in(cls, value: Any) -> Files:
        """The user's code that building a stored value would run. Finding it runs none."""
        return {}

    @abstractmethod
    def as_data(self) -> JsonValue:
        """The value to store, which `read` takes."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def preprocessing(self) -> Preprocessing: ...

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]: ...

    @abstractmethod
    def build(self, classes: int, *, training: bool = False, pretrained: bool = False) -> nn.Module:
        """With other classes than its own, a pretrained network gets a new last layer.

        `training` includes the layers that only training uses.
        """

    @abstractmethod
    def python_code(self, classes: int) -> PythonCode: ...

    @property
    def task(self) -> str:
        return "classification"

    @property
    def identity(self) -> str:
        """Equal for two sources that compute alike."""
        return self.name

    @property
    def architecture(self) -> Architecture | None:
        """Its description, if it is made of our blocks."""
        return None

    @property
    def head_name(self) -> str | None:
        """The layer with one output for each class, where that is known."""
        return None

    def require_architecture(self) -> Architecture:
        if self.architecture is None:
            raise InputError(
                f"`{self.name}` is not made of our blocks. Choose a network from the gallery or "
                "from Build."
            )
        return self.architecture

    def fitted(self, shape: tuple[int, int, int], classes: int) -> Self:
        """The source for this input and number of classes."""
        return self

    def sides(self, natural: tuple[int, int], side: int | None) -> tuple[int, int]:
        """Its input's height and width for images of a `natural` size, or for a chosen `side`."""
        return (side, side) if side else natural

    def input_channels(self, image_channels: int) -> int:
        """The channels that it takes when it is fitted to images with `image_channels`."""
        return self.preprocessing.shape[0]

    def layer_names(self, network: nn.Module) -> list[str]:
        """The modules of a network built from it that are listed as its layers."""
        return _children(network)


def numbered_labels(count: int) -> tuple[str, ...]:
    return tuple(f"class {index}" for index in range(count))


def _children(network: nn.Module, prefix: str = "") -> list[str]:
    """A module's children, with plain containers opened up."""
    names = []
    for name, child in network.named_children():
        if type(child) in (nn.Sequential, nn.ModuleList) or name in ("encoder", "stages", "blocks"):
            names += _children(child, f"{prefix}{name}.") or [prefix + name]
        elif not isinstance(child, nn.Identity):
            names.append(prefix + name)
    return names
