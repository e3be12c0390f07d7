"""How many channels each group keeps, for a share or for a budget."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

from convscope.compress.channel_groups import Group

Widths = dict[Group, int]
FEWEST_CHANNELS = 2
MOST_PRUNED = 0.9
CLOSE = 0.9  # a result that uses this much of its budget is not widened further
SHARES = [percent / 100 for percent in range(1, round(100 * MOST_PRUNED) + 1)]


def uniform_widths(groups: Iterable[Group], share: float) -> Widths:
    """Every group loses `share` of its channels, as nearly as a round width allows."""
    widths = {}
    for group in groups:
        step = _round_step(group)
        steps = max(1, round(group.channels * (1 - share) / step))
        widths[group] = min(group.channels, max(FEWEST_CHANNELS, step * steps))
    return widths


def _round_step(group: Group) -> int:
    """Kernels work on several channels at once, so an odd width is no faster than a round one."""
    return next((step for step in (8, 4, 2) if 4 * step <= group.channels), 1)


def widened(widths: Widths, budget_used: Callable[[Widths], float]) -> Widths:
    """Gives channels back until the budget is nearly used, or no further channel fits into it.

    Groups of one width all round down at the same share, which can halve the cost at once. Round
    widths are tried first, and then single channels.
    """
    if budget_used(widths) < CLOSE:
        widths, _ = _widen({group: _round_step(group) for group in widths}, widths, budget_used)
    growing = dict.fromkeys(widths, 1)
    while growing and budget_used(widths) < CLOSE:
        widths, blocked = _widen(growing, widths, budget_used)
        del growing[blocked]
    return widths


def _widen(
    steps: dict[Group, int], widths: Widths, budget_used: Callable[[Widths], float]
) -> tuple[Widths, Group]:
    """Widens the most pruned group by its step, again and again, while the budget allows.

    Also returns the group at which that ended.
    """
    moves = [
        (group, width)
        for group, step in steps.items()
        for width in range(widths[group] + step, group.channels + 1, step)
    ]
    moves.sort(key=lambda move: move[1] / move[0].channels)

    def is_too_costly(last: int) -> bool:
        return budget_used(widths | dict(moves[: last + 1])) > 1

    count = bisect_left(range(len(moves)), True, key=is_too_costly)
    blocked = moves[count][0] if count < len(moves) else next(iter(steps))
    return widths | dict(moves[:count]), blocked
