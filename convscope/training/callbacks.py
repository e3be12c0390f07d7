"""Whatever else happens during training."""

from typing import Any, Protocol

from torch import nn


class Callback(Protocol):
    """`state` is plain JSON. It is saved with each checkpoint, and kept with the finished run."""

    name: str
    state: Any

    def __call__(self, progress: float, network: nn.Module) -> None:
        """Called before every step, and with a progress of 1 after the last.

        The network may be left in either mode, but its statistics must not be changed by accident.
        """
