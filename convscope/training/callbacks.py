"""Whatever else happens during training."""

from typing import Any, Protocol

from torch import nn


class Callback(Protocol):
    """`state` is plain JSON. It is saved with each checkpoint, and kept with the run as
    `NAME.json`. That file is rewritten during training whenever `state` is a new object."""

    name: str
    state: Any

    def __call__(self, progress: float, network: nn.Module) -> None:
        """Called before every step, and with a progress of 1 after the last.

        The network may be left in either mode, but its statistics must not be changed by accident.
        """
