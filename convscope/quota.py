"""What one visitor to a shared server may use."""

import math
import os
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from convscope.errors import InputError
from convscope.units import bytes_text

GIGABYTE = 10**9


@dataclass(frozen=True)
class Quota:
    disk_gb: float = 1
    runs: int = 12  # queued or running
    minutes: float = 10  # that a run keeps a worker before it is stopped at a checkpoint
    memory_gb: float = 2  # of one run, network or import

    def __post_init__(self) -> None:
        if not all(0 < limit < math.inf for limit in astuple(self)):
            raise InputError("Every quota must be a number above 0.")

    @property
    def disk(self) -> int:
        return round(self.disk_gb * GIGABYTE)

    @property
    def memory(self) -> int:
        return round(self.memory_gb * GIGABYTE)

    @property
    def seconds(self) -> float:
        return 60 * self.minutes

    @property
    def turn(self) -> str:
        return f"{self.minutes:g} min" if self.minutes >= 1 else f"{self.seconds:.3g} s"

    def require_room(self, folder: Path, more: int = 0) -> None:
        needed = bytes_in(folder) + more
        if needed > self.disk:
            raise InputError(
                f"That would take your files to {bytes_text(needed)}, and your quota is "
                f"{bytes_text(self.disk)}. Delete runs, data or images that you no longer need."
            )

    def require_memory(self, what: str, needed: int, way_out: str) -> None:
        if needed > self.memory:
            raise InputError(
                f"{what} would need about {bytes_text(needed)} of memory, and your quota is "
                f"{bytes_text(self.memory)}. {way_out}"
            )


def bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # a scratch file has been renamed meanwhile
                total += Path(parent, name).stat().st_size
    return total
