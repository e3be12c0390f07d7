"""Results quoted from the five papers. None of them was measured here."""

import csv
from functools import cache

from pydantic import Field

from convscope.resources import ASSETS
from convscope.validation import Frozen

# Each paper, and what it means by the operations that it prints.
PAPERS = {
    "survey": ("The survey", "undefined; most rows are MACs"),
    "google2net": ("GoogLe2Net", "undefined; its baselines are MACs"),
    "poss-cnn": ("POSS-CNN", "about 2 × parameters, not a cost an image"),
    "pdnet": ("PDNet", "FLOPs, as 2 × MACs"),
    "condensenext-v2": ("CondenseNeXtV2", "undefined; CondenseNet's are MACs"),
}


class Quoted(Frozen):
    paper: str
    table: int
    model: str
    data: str
    measure: str
    score: float = Field(description="A percentage; printed error rates are turned into accuracy.")
    params: float | None = None
    operations: float | None = None
    doubtful: bool = False  # the printed row has a figure that cannot be right

    @property
    def source(self) -> str:
        return f"{PAPERS[self.paper][0]}, Table {self.table}"

    @property
    def unit(self) -> str:
        if (self.paper, self.table) == ("poss-cnn", 1):
            return "undefined; some rows are MACs and some 2 × MACs"
        return PAPERS[self.paper][1]


@cache
def published() -> tuple[Quoted, ...]:
    with (ASSETS / "published.csv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file)
        return tuple(Quoted.model_validate({k: v for k, v in row.items() if v}) for row in rows)
