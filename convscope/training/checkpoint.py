"""A run's whole state as one safetensors file."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from convscope.training.records import Point, Setup
from convscope.validation import Frozen

Sections = Mapping[str, Mapping[str, Tensor]]


class Position(Frozen):
    """The part of a checkpoint that is not tensors."""

    format: int = 1
    step: int
    seconds: float
    setup: Setup
    curve: tuple[Point, ...]
    callbacks: dict[str, Any]


def pack(position: Position, sections: Sections) -> bytes:
    tensors = {f"{name}:{key}": value for name in sections for key, value in sections[name].items()}
    text = bytearray(position.model_dump_json().encode())
    return safetensors.torch.save(tensors | {"position": torch.frombuffer(text, dtype=torch.uint8)})


def unpack(content: bytes) -> tuple[Position, Sections]:
    tensors = safetensors.torch.load(content)
    position = Position.model_validate(json.loads(tensors.pop("position").numpy().tobytes()))
    sections: dict[str, dict[str, Tensor]] = {}
    for full_name, value in tensors.items():
        name, _, key = full_name.partition(":")
        sections.setdefault(name, {})[key] = value
    return position, sections
