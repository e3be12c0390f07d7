"""Which inputs each learned group reads, and when it dropped the others."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from convscope.display import Displayed
from convscope.errors import InputError
from convscope.validation import Frozen

NAME = "connections"
PRUNING_ENDS = 0.5  # the share of training after which every layer is as sparse as it will be
KEPT = 1
DROPPED = 0
ABSENT = -1


def stage_at(progress: float, stages: int) -> int:
    """How many of a layer's evenly spaced prunings are due."""
    return min(stages, int(progress / PRUNING_ENDS * stages + 1e-9))


class LayerConnections(Frozen):
    """`groups` has a digit for each input: 0 while it is read, or the stage that dropped it."""

    name: str
    stages: int = Field(ge=0, le=9)
    groups: tuple[Annotated[str, Field(pattern=r"^[0-9]+$")], ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_groups_are_alike(self) -> Self:
        if len({len(group) for group in self.groups}) > 1:
            raise InputError(f"The groups of `{self.name}` differ in their number of inputs.")
        return self

    @property
    def inputs(self) -> int:
        return len(self.groups[0])

    @property
    def dropped_in(self) -> np.ndarray:
        return np.array([list(map(int, group)) for group in self.groups])

    def kept(self, progress: float = 1) -> np.ndarray:
        """Groups × inputs: whether the one read the other at that moment of training."""
        stages = self.dropped_in
        return (stages == 0) | (stages > stage_at(progress, self.stages))

    def without(self, dropped: np.ndarray, stage: int) -> "LayerConnections":
        rows = np.where(dropped, stage, self.dropped_in)
        return self.model_copy(update={"groups": tuple("".join(map(str, row)) for row in rows)})


class Connections(Displayed, Frozen):
    format: Literal[1] = 1
    inherited: bool = False  # they were learned by an earlier run, and did not change in this one
    layers: tuple[LayerConnections, ...] = Field(min_length=1)

    @property
    def moments(self) -> list[float]:
        """The start, and each progress at which connections were dropped."""
        shares = {
            round(stage / layer.stages, 12)
            for layer in self.layers
            for stage in range(1, min(layer.stages, layer.dropped_in.max()) + 1)
        }
        return [0, *(PRUNING_ENDS * share for share in sorted(shares))]

    def share_kept(self, progress: float = 1) -> float:
        return float(np.concatenate([layer.kept(progress).ravel() for layer in self.layers]).mean())

    def matrix(self, progress: float = 1) -> np.ndarray:
        """A row for each group of each layer, and a column for each input channel."""
        width = max(layer.inputs for layer in self.layers)
        return np.concatenate(
            [
                np.pad(
                    np.where(layer.kept(progress), KEPT, DROPPED),
                    ((0, 0), (0, width - layer.inputs)),
                    constant_values=ABSENT,
                )
                for layer in self.layers
            ]
        ).astype(np.int8)
