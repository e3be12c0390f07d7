"""Which policy to try next."""

import numpy as np

from convscope.search.augmentation.controller import Controller
from convscope.search.augmentation.record import ROUND, STRATEGIES, Record, Strategy
from convscope.search.augmentation.space import Decisions, random_decisions


class Proposer:
    """The strategies take turns, so their budgets are equal wherever a search stops.

    A proposal depends on the record alone: a new controller catches up on the lessons in it.
    """

    def __init__(self, seed: int) -> None:
        self._controller = Controller(np.random.default_rng(seed))
        self._taught = 0

    def next(self, record: Record) -> tuple[Strategy, Decisions]:
        strategy = STRATEGIES[len(record.children) % len(STRATEGIES)]
        random = np.random.default_rng([record.seed, 1 + len(record.children)])
        if strategy == "random":
            return strategy, random_decisions(random)
        children = record.of(strategy)
        while len(lesson := children[self._taught :][:ROUND]) == ROUND:
            self._controller.learn([c.decisions for c in lesson], [c.accuracy for c in lesson])
            self._taught += ROUND
        return strategy, self._controller.propose(random)
