"""POSS-CNN's search: one decision after another, in all parallel branches at once."""

from collections.abc import Callable, Generator, Sequence

from convscope.architecture import fit
from convscope.architecture.branches import separable_branches
from convscope.architecture.fitting import feeding
from convscope.search.networks.record import Branch, State, Trial
from convscope.search.networks.space import Picks, Space, changed

Tried = tuple[Picks, Trial]


def greedy(space: Space, start: Picks, tolerance: float) -> Generator[Picks, Trial, Trial]:
    """Yields candidates, is sent their trials, and returns the one that it settles on.

    Each step keeps the cheapest candidate within `tolerance` of the step's best accuracy. Where
    branches predict alone, each is judged alone, and the winners are put together.
    """
    picks = start
    kept = yield start
    for step in steps(space):
        tried = [(picks, kept)]
        others = {i: [p for p in range(len(space.marks[i].values)) if p != picks[i]] for i in step}
        for turn in range(max(map(len, others.values()))):
            trying = changed(picks, {i: own[turn] for i, own in others.items() if turn < len(own)})
            tried.append((trying, (yield trying)))
        finished = [pair for pair in tried if pair[1].state is State.FINISHED]
        if not finished:
            continue
        picks, kept = _cheapest(finished, tolerance, _whole)
        branches = _own_branches(space, step)
        if branches and all({*branches.values()} <= t.branches.keys() for _, t in finished):
            winners = {
                i: _cheapest(finished, tolerance, lambda t, end=end: t.branches[end])[0][i]  # type: ignore[misc]
                for i, end in branches.items()
            }
            together = changed(picks, winners)
            trial = yield together
            if trial.state is State.FINISHED:
                picks = together
                kept = trial
    return kept


def steps(space: Space) -> list[list[int]]:
    """The positions of the marks, grouped so that none in a group feeds another."""
    fitted = fit(space.network).steps
    feeds = [{step.id for step in feeding(fitted, mark.layers)} for mark in space.marks]
    levels: list[int] = []
    for position, mark in enumerate(space.marks):
        linked = (
            levels[earlier]
            for earlier, other in enumerate(space.marks[:position])
            if feeds[position] & set(other.layers) or feeds[earlier] & set(mark.layers)
        )
        levels.append(1 + max(linked, default=0))
    return [[i for i, own in enumerate(levels) if own == level] for level in sorted(set(levels))]


def most_trials(space: Space) -> int:
    return 1 + sum(
        max(len(space.marks[i].values) for i in step) - 1 + (len(_own_branches(space, step)) > 1)
        for step in steps(space)
    )


def _own_branches(space: Space, step: Sequence[int]) -> dict[int, str]:
    """Each mark's branch, if each has one to itself."""
    fitted = fit(space.network).steps
    found = dict[int, str]()
    inside = {
        end: {s.id for s in feeding(fitted, [end])} for end in separable_branches(space.network)
    }
    for position in step:
        ends = [end for end, ids in inside.items() if ids & set(space.marks[position].layers)]
        if len(ends) != 1 or ends[0] in found.values():
            return {}
        found[position] = ends[0]
    return found


def _whole(trial: Trial) -> Branch:
    return Branch(accuracy=trial.accuracy or 0, macs=trial.macs)


def _cheapest(tried: Sequence[Tried], tolerance: float, judge: Callable[[Trial], Branch]) -> Tried:
    bar = (1 - tolerance) * max(judge(trial).accuracy for _, trial in tried)
    good = [pair for pair in tried if judge(pair[1]).accuracy >= bar]
    return min(good, key=lambda pair: (judge(pair[1]).macs, -judge(pair[1]).accuracy))
