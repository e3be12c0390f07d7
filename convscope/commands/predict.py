from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, printable, table
from convscope.terminal import show_share

if TYPE_CHECKING:
    from convscope.inference.predicting import ImageResult
    from convscope.inference.results import Prediction

MOST_CLASSES = 20


def register(commands: Commands) -> None:
    parser = commands.add("predict", predict)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an image, a folder or a ZIP")
    parser.add_argument("--out", metavar="FILE", help="a .csv or .json file for the predictions")
    parser.add_argument(
        "--top", type=int, metavar="N", help="answers an image; by default one class, or all boxes"
    )
    parser.add_argument(
        "--confidence", type=float, metavar="C", help="of a detector's boxes; by default 0.5"
    )


@dataclass
class _Tally:
    """Counts the results, and keeps their rows only if they are to be printed."""

    keeps_rows: bool
    rows: list["Prediction"] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    images: int = 0
    empty: int = 0

    def add(self, result: "ImageResult") -> None:
        if self.keeps_rows:
            self.rows += result.rows()
        if result.error:
            self.errors.append(printable(result.error))
            return
        self.images += 1
        self.empty += not result.answers
        self.labels.update(answer.label for answer in result.answers)


def predict(options: Namespace) -> Result:
    """Classify images, or detect their objects."""
    from convscope.tasks.inference import inference_of

    tally = _Tally(keeps_rows=options.json or not options.out)
    convscope.predict_each(
        options.model,
        options.paths,
        tally.add,
        top=options.top,
        confidence=options.confidence,
        out=options.out,
        progress=show_share,
    )
    columns = inference_of(convscope.load_model(options.model)).columns
    if options.json:
        return Result([row.as_data(columns) for row in tally.rows], "")
    summary = f"Predicted {tally.images:,} image{'s' * (tally.images != 1)}"
    if tally.empty:
        summary += f", of which {tally.empty:,} showed no object"
    if options.out:
        summary += f", and wrote {options.out}"
        shown = table(("label", "count"), tally.labels.most_common(MOST_CLASSES))
    else:
        rows = (_cells(row) for row in tally.rows if not row.error)
        shown = table(("file", *columns), rows)
    if tally.errors:
        summary += f". Could not read {len(tally.errors):,}:"
    return Result(None, "\n".join([shown, "", summary, *tally.errors]))


def _cells(row: "Prediction") -> list[object]:
    box = [" ".join(f"{edge:.0f}" for edge in row.box)] if row.box else []
    return [row.file, row.label, f"{100 * (row.probability or 0):.1f} %", *box]
