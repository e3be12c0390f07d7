"""The best model under a budget. It is chosen on the validation split, never on the test split."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from convscope.display import Displayed
from convscope.errors import InputError
from convscope.studies.comparison import Entry
from convscope.studies.costs import COSTS
from convscope.units import count_text
from convscope.workspace import Run

UNITS = {"macs": "MACs", "params": "parameters", "pytorch": "in PyTorch", "onnx": "in ONNX Runtime"}
PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


@dataclass(frozen=True)
class Choice(Displayed):
    within: tuple[Entry, ...]  # best first
    over: tuple[Entry, ...]

    @property
    def entry(self) -> Entry:
        return self.within[0]

    @property
    def run(self) -> Run:
        """The best of the best network's seeds."""
        return max(self.entry.runs, key=lambda run: run.val_score or 0)


def validation_percent(entry: Entry) -> float:
    return 100 * fmean(run.val_score or 0 for run in entry.runs)


def best_within(entries: Sequence[Entry], limits: Mapping[str, float]) -> Choice:
    """Ranks the entries that are within every limit. A tie goes to the cheaper.

    `limits` are by the keys of `UNITS`, with latencies in milliseconds.
    """
    if not limits:
        raise InputError("Give a budget: MACs, parameters or latency.")
    if len({(entry.run.fingerprint, entry.run.task) for entry in entries}) != 1:
        raise InputError("Choose runs of one task and data set, so that their scores compare.")
    for key, limit in limits.items():
        _require_possible(entries, key, limit)
    within = [e for e in entries if all(_cost(e, key) <= limit for key, limit in limits.items())]
    if not within:
        each = " and ".join(amount_text(key, limit) for key, limit in limits.items())
        raise InputError(
            f"Each limit can be met, but no model is within {each} at once. Raise one."
        )
    within.sort(key=lambda e: (-validation_percent(e), *(_cost(e, key) for key in limits)))
    return Choice(tuple(within), tuple(entry for entry in entries if entry not in within))


def read_limit(key: str, given: str | float) -> float:
    """Reads `250000`, `250,000`, `250k` or `1.5 M`, and for a latency `0.4` or `0.4 ms`."""
    timed = bool(COSTS[key].runtime)
    number = r"(?:\d{1,3}(?:,\d{3})+|\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?"
    unit = "(?:ms)?()" if timed else "([kmgt]?)"
    match = re.fullmatch(rf"({number})\s*{unit}", str(given).strip().lower())
    if not match:
        example = "a time such as 0.5 ms" if timed else "a number such as 250k or 1.5M"
        raise InputError(f"A budget must be {example}, not `{given}`.")
    limit = float(match[1].replace(",", "")) * PREFIXES[match[2]]
    return round(limit, 6)


def round_limit(key: str, cost: float) -> str:
    """A budget of two digits that admits `cost`, as `read_limit` reads it."""
    step = 10 ** math.floor(math.log10(max(cost, 1e-6)) - 1)
    limit = math.ceil(cost / step) * step
    return f"{limit:g} ms" if COSTS[key].runtime else count_text(limit)


def amount_text(key: str, amount: float) -> str:
    return f"{f'{amount:.3g} ms' if COSTS[key].runtime else count_text(amount)} {UNITS[key]}"


def _require_possible(entries: Sequence[Entry], key: str, limit: float) -> None:
    cheapest = min(entries, key=lambda entry: _cost(entry, key))
    least = _cost(cheapest, key)
    if math.isinf(least):
        raise InputError(f"None of these models has been timed {UNITS[key]} on this machine.")
    if least > limit:
        needs = f"{least:.4g} ms" if COSTS[key].runtime else f"{least:,.0f}"
        raise InputError(
            f"No model is within {amount_text(key, limit)}. The cheapest, `{cheapest.name}`, "
            f"needs {needs}. Raise the budget, or train a smaller network."
        )


def _cost(entry: Entry, key: str) -> float:
    cost = COSTS[key].of(entry)
    return math.inf if cost is None else cost
