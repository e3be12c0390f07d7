"""A network that is made of our blocks."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import JsonValue
from torch import nn

from convscope.architecture import Architecture, build, fit
from convscope.data.preprocessing import Preprocessing
from convscope.sources.block_code import architecture_code
from convscope.sources.protocol import PythonCode, Source, numbered_labels


@dataclass(frozen=True)
class ArchitectureSource(Source):
    description: Architecture
    has_weights = False

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return isinstance(value, Architecture) or (isinstance(value, dict) and "layers" in value)

    @classmethod
    def read(cls, value: Any) -> Self:
        """A stored value may hold its blocks' code, which this runs. See `foreign_code`."""
        if isinstance(value, Architecture):
            return cls(value.for_use())
        return cls(Architecture.from_stored(value))

    def as_data(self) -> JsonValue:
        return self.description.as_stored()

    @property
    def name(self) -> str:
        return self.description.name

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(shape=self.description.input, letterbox=self.description.detects)

    @property
    def labels(self) -> tuple[str, ...]:
        return numbered_labels(self.description.classes)

    @property
    def task(self) -> str:
        return "detection" if self.description.detects else "classification"

    @property
    def identity(self) -> str:
        return self.description.identity

    @property
    def architecture(self) -> Architecture:
        return self.description

    def fitted(self, shape: tuple[int, int, int], classes: int) -> Self:
        if (shape, classes) == (self.description.input, self.description.classes):
            return self
        return type(self)(self.description.replace(input=shape, classes=classes))

    def input_channels(self, image_channels: int) -> int:
        return image_channels

    def build(self, classes: int, *, training: bool = False, pretrained: bool = False) -> nn.Module:
        return build(self.description, training=training)

    def layer_names(self, network: nn.Module) -> list[str]:
        return [step.id for step in fit(self.description).inferring]

    def python_code(self, classes: int) -> PythonCode:
        return architecture_code(self.description)


SOURCE = ArchitectureSource
