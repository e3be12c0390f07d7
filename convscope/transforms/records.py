"""The transforms as they are stored. None holds weights, so seeds of one method share them."""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal

from pydantic import Field
from torch import nn

from convscope.errors import InputError
from convscope.transforms import layers
from convscope.validation import Frozen

MAX_TRANSFORMS, MAX_LAYERS = 16, 2000
Name = Annotated[str, Field(max_length=200, pattern=r"^\w+(\.\w+)*$")]
Width = Annotated[int, Field(ge=1, le=2**31)]
Share = Annotated[float, Field(gt=0, lt=1)]
Ranking = Literal["magnitude", "redundancy"]


class Reshaping(Frozen):
    """Gives layers other shapes. Each change is a layer's name and the arguments for `change`."""

    change: ClassVar[Callable[..., None]]
    changes: tuple[tuple, ...]

    def changes_in(self, network: nn.Module) -> list[tuple]:
        """A network that is built for inference lacks the layers that only training uses."""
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


class Narrowing(Reshaping):
    """A width is None where it stays, so that the colours and classes can still change."""

    change = layers.narrow
    kind: Literal["channels"] = "channels"
    share: Share
    ranking: Ranking
    changes: tuple[tuple[Name, Width | None, Width | None], ...] = Field(max_length=MAX_LAYERS)

    def __str__(self) -> str:
        by = " by redundancy" if self.ranking == "redundancy" else ""
        return f"{_percent(self.share)} of channels pruned{by}"


class Factorisation(Reshaping):
    change = layers.factorise
    kind: Literal["low-rank"] = "low-rank"
    share: Share
    changes: tuple[tuple[Name, Width], ...] = Field(max_length=MAX_LAYERS)

    def __str__(self) -> str:
        return f"{_percent(self.share)} factorised away"


class Sparsity(Frozen):
    """The zeros are in the weights, and are stored and multiplied like any other number."""

    kind: Literal["weights"] = "weights"
    share: Share

    def __str__(self) -> str:
        return f"{_percent(self.share)} of weights zeroed"


class Distillation(Frozen):
    kind: Literal["distillation"] = "distillation"
    teacher: str = Field(pattern=r"^[0-9a-f]{12}$")  # its structure
    temperature: float = Field(ge=1, le=100)

    def __str__(self) -> str:
        return "distilled"


class Quantisation(Frozen):
    """The weights are an ONNX file."""

    kind: Literal["int8"] = "int8"

    def __str__(self) -> str:
        return "INT8"


Transform = Annotated[
    Narrowing | Factorisation | Sparsity | Distillation | Quantisation, Field(discriminator="kind")
]


def _percent(share: float) -> str:
    return f"{100 * share:.3g} %"
