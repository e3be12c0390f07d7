"""Prints measured figures beside their targets."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Targets:
    missed: int = 0

    def at_most(self, what: str, value: float, limit: float, unit: str) -> None:
        self._check(what, value, unit, f"at most {limit:g}", value <= limit)

    def at_least(self, what: str, value: float, limit: float, unit: str) -> None:
        self._check(what, value, unit, f"at least {limit:g}", value >= limit)

    def note(self, what: str, value: float, unit: str) -> None:
        print(f"       {what}: {value:.4g} {unit}", flush=True)

    def exit(self) -> None:
        raise SystemExit(1 if self.missed else 0)

    def _check(self, what: str, value: float, unit: str, target: str, met: bool) -> None:
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {what}: {value:.4g} {unit} ({target})", flush=True)


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object], times: int = 5) -> float:
    return statistics.median(seconds_of(call) for _ in range(times))
