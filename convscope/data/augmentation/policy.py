"""An augmentation policy as a value, and as a file. Applying one is apart, as it needs PyTorch."""

import hashlib
import json
from functools import cache
from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from convscope.errors import InputError
from convscope.resources import ASSETS
from convscope.units import bytes_text
from convscope.validation import Frozen, at_format, located

OperationName = Literal[
    "shear-x",
    "shear-y",
    "translate-x",
    "translate-y",
    "rotate",
    "auto-contrast",
    "invert",
    "equalise",
    "solarise",
    "posterise",
    "contrast",
    "colour",
    "brightness",
    "sharpness",
    "cutout",
    "sample-pairing",
]
OPERATION_NAMES: tuple[OperationName, ...] = get_args(OperationName)
WITHOUT_MAGNITUDE = ("auto-contrast", "invert", "equalise")
FORMAT = 1
STRONGEST = 9
MAX_NAME = 40
MAX_SUB_POLICIES = 100
MAX_FILE_BYTES = 10**5
SHIPPED = ASSETS / "policies"


class Change(Frozen):
    operation: OperationName
    probability: float = Field(ge=0, le=1)
    magnitude: int = Field(ge=0, le=STRONGEST)

    def __str__(self) -> str:
        strength = "" if self.operation in WITHOUT_MAGNITUDE else f" {self.magnitude}"
        return f"{self.operation}{strength} ({100 * self.probability:.0f} %)"


SubPolicy = tuple[Change, Change]


class Policy(Frozen):
    """Each image gets one sub-policy, drawn at random, whose two changes are tried in turn.

    Cubuk et al., "AutoAugment: Learning Augmentation Strategies from Data", 2019.
    """

    format: Literal[1] = 1
    name: str
    about: str = Field(default="", max_length=500)
    sub_policies: tuple[SubPolicy, ...] = Field(min_length=1, max_length=MAX_SUB_POLICIES)

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        name = name.strip()
        if not 1 <= len(name) <= MAX_NAME or not name.isprintable():
            raise InputError(f"A policy's name needs from 1 to {MAX_NAME} printable characters.")
        return name

    def __str__(self) -> str:
        """Its name and a digest, so that two policies of one name are not taken as alike."""
        digest = hashlib.sha256(json.dumps(self.as_data()["sub_policies"]).encode()).hexdigest()
        return f"{self.name} ({digest[:4]})"

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def named(self, name: str) -> "Policy":
        with located():
            return Policy.model_validate(self.as_data() | {"name": name})

    def file(self) -> bytes:
        """JSON with a line for each sub-policy."""
        data = self.as_data()
        rows = ",\n".join(f"  {json.dumps(pair)}" for pair in data.pop("sub_policies"))
        head = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in data.items())
        return f'{{\n{head} "sub_policies": [\n{rows}\n ]\n}}\n'.encode()


def read_policy(content: bytes, file_name: str) -> Policy:
    prefix = f"`{file_name}` cannot be read as a policy. "
    with located(prefix=prefix):
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"It is past the limit of {bytes_text(MAX_FILE_BYTES)}.")
        try:
            data = json.loads(content)
        except json.JSONDecodeError as error:
            raise InputError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
        except (ValueError, RecursionError):
            raise InputError("It is not JSON. Export the policy again.") from None
        if not isinstance(data, dict) or not isinstance(data.get("sub_policies"), list):
            raise InputError("It has no list of `sub_policies`. Export the policy again.")
        data = at_format(data, FORMAT)
        for number, pair in enumerate(data["sub_policies"], 1):
            with located(prefix=f"Sub-policy {number}: "):
                if not isinstance(pair, list) or len(pair) != 2:
                    raise InputError("it must be a list of two changes.")
                for change in pair:
                    Change.model_validate(change)
        return Policy.model_validate(data)


@cache
def shipped_policies() -> dict[str, Policy]:
    policies = (read_policy(path.read_bytes(), path.name) for path in SHIPPED.glob("*.json"))
    return {policy.name: policy for policy in sorted(policies, key=str)}
