"""What a user says of a model that they add, and what they are told about it."""

import re
from ast import literal_eval
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from convscope.architecture.schema import read_input_shape
from convscope.errors import InputError
from convscope.validation import Frozen

MAX_LABEL_BYTES = 10**7
Finite = Annotated[float, Field(allow_inf_nan=False)]


class AddOptions(Frozen):
    """Whatever is left out is read from the model, or else assumed and reported."""

    name: str = Field(min_length=1, max_length=80)
    weights: Path | None = None
    labels: tuple[Annotated[str, Field(min_length=1, max_length=300)], ...] | None = None
    input: tuple[int, int, int] | None = None
    mean: tuple[Finite, ...] | None = None
    std: tuple[Annotated[Finite, Field(gt=0)], ...] | None = None
    crop: float | None = Field(default=None, ge=0.25, le=1)
    bgr: bool = False
    arguments: dict[str, Any] = {}

    @field_validator("input", mode="before")
    @classmethod
    def _read_shape(cls, value: Any) -> Any:
        return None if value is None else read_input_shape(value)

    @field_validator("mean", "std", mode="before")
    @classmethod
    def _read_numbers(cls, value: Any) -> Any:
        if isinstance(value, str):
            return re.split(r"[,\s]+", value.strip(" ()[],"))
        value = value.tolist() if hasattr(value, "tolist") else value
        return [value] if isinstance(value, int | float) else value


class Report(Frozen):
    """An added run's settings."""

    origin: str
    assumed: tuple[str, ...] = ()  # those of `input`, `mean`, `std` and `labels` that nobody gave
    notes: tuple[str, ...] = ()
    trained: bool = True


def read_arguments(texts: Iterable[str]) -> dict[str, Any]:
    """Reads `KEY=VALUE`. A value is a Python literal, or else text."""
    arguments = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not key.isidentifier():
            raise InputError(f"Write an argument as in `num_classes=100`, not `{text}`.")
        try:
            arguments[key] = literal_eval(value.title() if value in ("true", "false") else value)
        except (ValueError, SyntaxError):
            arguments[key] = value
    return arguments


def read_labels(content: bytes, file: str) -> tuple[str, ...]:
    """One label a line."""
    try:
        return labels_in(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"`{file}` is not text in UTF-8. Give one label a line.") from None


def labels_in(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.splitlines() if line.strip())
