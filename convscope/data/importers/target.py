"""Where an import is written, and what all kinds of import do last."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from convscope.data.dataset import SPLITS, Outline, Split, write_data
from convscope.data.quality.report import Report
from convscope.progress import Progress, silent


@dataclass(frozen=True)
class Target:
    name: str
    folder: Path
    progress: Progress = silent
    value_range: tuple[float, float] | None = None  # as the user gave it
    for_scoring: bool = False  # nothing is set aside, and one class is enough
    reading: str = ""  # in words, to be kept with the data

    @property
    def spool(self) -> Path:
        """Holds the decoded images until they are divided."""
        return self.folder / "decoded"

    def write(
        self, outline: Outline, report: Report, whole: Split, rows: Mapping[str, np.ndarray]
    ) -> None:
        report = report.model_copy(update={"reading": self.reading})
        write_data(self.folder, outline, report, {split: (whole, rows[split]) for split in SPLITS})
