"""The source of a model that the user has added."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, TypeAdapter
from torch import nn

from convscope.architecture.schema import MAX_CLASSES
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.sources.own.adapting import plain_module, returning_logits, with_new_head
from convscope.sources.own.origins import AnyOrigin
from convscope.sources.protocol import PythonCode, Source, numbered_labels
from convscope.usercode import Files
from convscope.usercode.running import reporting_errors
from convscope.validation import located

WRAPPER_SHARE = 0.6  # of the modules; a child that holds more is the network, and not a layer


@dataclass(frozen=True)
class OwnSource(Source):
    """It carries all that building the network needs. The weights are kept in a run."""

    title: Annotated[str, Field(min_length=1, max_length=120)]
    origin: AnyOrigin
    input: Preprocessing
    outputs: Annotated[int, Field(ge=1, le=MAX_CLASSES)]  # 1 stands for two classes
    head: str | None = None  # the last layer, if it can be replaced by one for other classes
    made_outputs: int | None = None  # of the origin's own head, where that differs
    adapted: bool = False  # whether it needs `returning_logits`
    bgr: bool = False
    fixed_size: bool = False
    has_weights = False

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return isinstance(value, dict) and "origin" in value and "layers" not in value

    @classmethod
    def read(cls, value: Any) -> Self:
        with located():
            return _adapter().validate_python(value)

    @classmethod
    def code_in(cls, value: Any) -> Files:
        return cls.read(value).origin.code

    def as_data(self) -> JsonValue:
        return _adapter().dump_python(self, mode="json")

    @property
    def name(self) -> str:
        return self.title

    @property
    def preprocessing(self) -> Preprocessing:
        return self.input

    @property
    def labels(self) -> tuple[str, ...]:
        return numbered_labels(max(2, self.outputs))

    @property
    def identity(self) -> str:
        """The name is part of it, or two sets of weights would pass for seeds of one network."""
        return f"{self.title} {self.origin.digest}"

    @property
    def head_name(self) -> str | None:
        return self.head

    def sides(self, natural: tuple[int, int], side: int | None) -> tuple[int, int]:
        """It keeps its proportions, and its size too if it takes no other."""
        _, height, width = self.input.shape
        if side is None:
            return (height, width) if self.fixed_size else natural
        scale = side / max(height, width)
        return round(scale * height), round(scale * width)

    def build(self, classes: int, *, training: bool = False, pretrained: bool = False) -> nn.Module:
        origin, head, outputs = self._for_classes(classes)
        with reporting_errors(f"`{self.title}` cannot be built"):  # as when a package is missing
            network = plain_module(origin.create(), self.input.shape)
        if head:
            with_new_head(network, head, outputs)
        return returning_logits(network, outputs, self.bgr) if self.adapted else network

    def python_code(self, classes: int) -> PythonCode:
        origin, head, outputs = self._for_classes(classes)
        code = origin.python_code().wrapped(plain_module, self.input.shape)
        if head:
            code = code.wrapped(with_new_head, head, outputs)
        return code.wrapped(returning_logits, outputs, self.bgr) if self.adapted else code

    def layer_names(self, network: nn.Module) -> list[str]:
        """Opens up wrappers, such as the `self.model` or `self.backbone` that holds nearly all."""
        most = WRAPPER_SHARE * len(list(network.modules()))
        hidden = self.origin.inner_layers
        children = super().layer_names

        def opened(names: list[str]) -> Iterator[str]:
            for name in names:
                if _is_wrapper(network, name, most):
                    inside = children(network.get_submodule(name))
                    yield from opened([f"{name}.{child}" for child in inside])
                elif name not in hidden:
                    yield name

        return list(opened(children(network)))

    def _for_classes(self, classes: int) -> tuple[AnyOrigin, str | None, int]:
        """What to build, the head to replace in it if any, and the number of outputs."""
        outputs = self.outputs if classes == len(self.labels) else classes
        if resized := self.origin.with_outputs(outputs):
            return resized, None, outputs
        if outputs == (self.made_outputs or self.outputs):
            return self.origin, None, outputs
        if self.head is None:
            raise InputError(
                f"`{self.title}` does not end in a layer that can be replaced, so it cannot learn "
                f"{classes} classes in place of its {len(self.labels)}. Add it again with a "
                "linear last layer, or built for that many."
            )
        return self.origin, self.head, outputs


def _is_wrapper(network: nn.Module, name: str, most: float) -> bool:
    module = network.get_submodule(name)
    return isinstance(module, nn.ModuleDict) or len(list(module.modules())) > max(1, most)


@cache
def _adapter() -> TypeAdapter[Any]:
    return TypeAdapter(OwnSource)
