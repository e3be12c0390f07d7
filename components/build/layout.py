"""Where the cards go. A layer sits below all that it reads, so branches come side by side."""

from collections import defaultdict
from dataclasses import dataclass

from convscope.architecture import Fit
from convscope.architecture.layers import INPUT, split_link


@dataclass(frozen=True)
class Cell:
    row: int
    column: int
    of: int  # cards in the row


def grid(fitted: Fit) -> dict[str, Cell]:
    rows = {INPUT: 0}
    for step in fitted.steps:
        rows[step.id] = 1 + max(rows[split_link(link)[0]] for link in step.sources)
    members: dict[int, list[str]] = defaultdict(list)
    for name, row in rows.items():
        members[row].append(name)
    return {
        name: Cell(row, column, len(names))
        for row, names in members.items()
        for column, name in enumerate(names)
    }
