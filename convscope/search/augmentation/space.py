"""A policy as the sequence of decisions that makes it."""

from collections.abc import Sequence

import numpy as np

from convscope.data.augmentation.policy import OPERATION_NAMES, STRONGEST, Change, SubPolicy

SUB_POLICIES, PROBABILITIES = 5, 11
# How many answers each decision has: a change's operation, its probability and its magnitude.
KINDS = (len(OPERATION_NAMES), PROBABILITIES, STRONGEST + 1)
ANSWERS = KINDS * 2 * SUB_POLICIES

Decisions = tuple[int, ...]


def sub_policies_of(decisions: Sequence[int]) -> tuple[SubPolicy, ...]:
    changes = [
        Change(
            operation=OPERATION_NAMES[operation],
            probability=probability / (PROBABILITIES - 1),
            magnitude=magnitude,
        )
        for operation, probability, magnitude in np.reshape(decisions, (-1, len(KINDS))).tolist()
    ]
    return tuple(zip(changes[::2], changes[1::2], strict=True))


def random_decisions(random: np.random.Generator) -> Decisions:
    return tuple(random.integers(ANSWERS).tolist())
