"""Which candidates are within the limits, and whether any is."""

import itertools
import math
from collections.abc import Callable
from functools import cache

from convscope.architecture import Architecture, fit
from convscope.architecture.scaling import NARROWEST, scale, to_budget
from convscope.errors import InputError
from convscope.search.networks.settings import Options
from convscope.search.networks.space import Picks, Space, changed
from convscope.units import count_text

UNITS = {"macs": "MACs", "params": "parameters"}
MOST_ENUMERATED = 100  # a larger space is walked downhill, one mark at a time
Timer = Callable[[Architecture], float]  # milliseconds


def candidate(space: Space, picks: Picks, options: Options) -> Architecture:
    """A network that fits together, though it may be over a limit."""
    net = fit(space.candidate(picks)).require().architecture
    if not (options.fill and options.max_macs):
        return net
    try:
        return to_budget(net, int(options.max_macs))
    except InputError:
        return fit(scale(net, NARROWEST)).require().architecture


def excess(net: Architecture, options: Options) -> str:
    """Why the network is over the limit on MACs or parameters, if it is."""
    for key, limit in _limits(options).items():
        cost = getattr(fit(net), key)
        if cost > limit:
            return f"{count_text(cost)} {UNITS[key]} is over the limit of {count_text(limit)}."
    return ""


def find_start(space: Space, options: Options, timer: Timer | None = None) -> Picks:
    """The network as it is if that is within the limits, or else a candidate that is.

    Refuses a limit that no candidate meets. Latency is checked only if there is a `timer`.
    """
    limits = _limits(options)

    @cache
    def cost(picks: Picks, key: str) -> float:
        try:
            return getattr(fit(candidate(space, picks, options)), key)
        except InputError:
            return math.inf

    def share(picks: Picks) -> float:
        misfit = 0 if cost(picks, "macs") < math.inf else math.inf
        return max([misfit, *(cost(picks, key) / limit for key, limit in limits.items())])

    start = _lowest(space, share, enough=1)
    if share(start) == math.inf:
        try:
            candidate(space, start, options)
        except InputError as error:
            raise InputError(f"No candidate fits. Mark other values. {error}") from None
    if share(start) > 1:
        for key, limit in limits.items():
            least = cost(_lowest(space, lambda picks, key=key: cost(picks, key), limit), key)  # type: ignore[misc]
            if least > limit:
                raise _out_of_reach(f"{count_text(limit)} {UNITS[key]}", f"{least:,.0f}")
        raise InputError("Each limit can be met, but no candidate meets both at once. Raise one.")
    if not (timer and options.max_latency):
        return start

    def fewest_macs(picks: Picks) -> float:
        return cost(picks, "macs") if share(picks) <= 1 else math.inf

    times = {start: timer(candidate(space, start, options))}
    if times[start] > options.max_latency:
        lightest = _lowest(space, fewest_macs, 0, start)
        times[lightest] = timer(candidate(space, lightest, options))
    least = min(times.values())
    if least > options.max_latency:
        raise _out_of_reach(f"{options.max_latency:g} ms", f"about {least:.2g} ms")
    return min(times, key=times.__getitem__)


def _limits(options: Options) -> dict[str, float]:
    given = {"macs": options.max_macs, "params": options.max_params}
    return {key: limit for key, limit in given.items() if limit}


def _out_of_reach(limit: str, least: str) -> InputError:
    return InputError(
        f"No candidate is within {limit}. The smallest needs {least}. "
        "Raise the limit, or mark smaller values."
    )


def _lowest(
    space: Space, cost: Callable[[Picks], float], enough: float, start: Picks | None = None
) -> Picks:
    """Costs grow with nearly every option on its own, so going downhill finds the bottom."""
    best = start or space.own_picks
    before = None
    while best != before:
        before = best
        for position, mark in enumerate(space.marks):
            if cost(best) <= enough:
                return best
            nearby = (changed(best, {position: pick}) for pick in range(len(mark.values)))
            best = min([best, *nearby], key=cost)
    if cost(best) > enough and space.size <= MOST_ENUMERATED:
        everything = itertools.product(*(range(len(mark.values)) for mark in space.marks))
        best = min([best, *everything], key=cost)
    return best
