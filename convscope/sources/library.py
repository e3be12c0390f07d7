"""What the networks of timm and torchvision share. They are named `PACKAGE:NAME`."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from torch import nn

from convscope.errors import InputError, first_line, suggestion
from convscope.sources import source_kind
from convscope.sources.protocol import PythonCode, Source

DEFAULT = "timm:resnet18"


@dataclass(frozen=True)
class LibrarySource(Source):
    model_name: str
    package: ClassVar[str]
    has_weights = True

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return isinstance(value, str) and value.startswith(f"{cls.package}:")

    @classmethod
    def read(cls, value: Any) -> Self:
        """Refuses anything but a listed name; timm would also take a path or a repository."""
        name = value.partition(":")[2]
        if not cls.is_listed(name):
            nearest = suggestion(name, cls.model_names())
            raise InputError(f"{cls.package} has no network `{name}`.{nearest}")
        return cls(name)

    @classmethod
    @abstractmethod
    def model_names(cls) -> list[str]: ...

    @classmethod
    def is_listed(cls, name: str) -> bool:
        return name in cls.model_names()

    def as_data(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return f"{self.package}:{self.model_name}"

    def build(self, classes: int, *, training: bool = False, pretrained: bool = False) -> nn.Module:
        try:
            return self.create(classes, pretrained)
        except Exception as error:  # the hub's client raises many kinds, with no common base
            if not pretrained:
                raise
            raise InputError(
                f"The weights of `{self.name}` could not be downloaded "
                f"({first_line(error)[:200]}). Check the connection and try again, or choose a "
                "trained starter, which needs none."
            ) from None

    @abstractmethod
    def create(self, classes: int, pretrained: bool, **options: Any) -> nn.Module: ...

    @abstractmethod
    def python_code(self, classes: int, **options: Any) -> PythonCode: ...


def arguments_text(options: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value!r}" for key, value in options.items())


def is_library_name(name: str) -> bool:
    return source_kind(name) is not None


def imagenet_labels() -> tuple[str, ...]:
    from torchvision.models import ResNet18_Weights

    return tuple(ResNet18_Weights.DEFAULT.meta["categories"])
