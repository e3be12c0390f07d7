from argparse import ArgumentParser, Namespace
from typing import Any

import convscope
from convscope.commands import Commands, Result, printable, table
from convscope.errors import InputError
from convscope.terminal import show_share

MOST_SUSPECTS = 30
WIDEST_MATRIX = 12


def register(commands: Commands) -> None:
    parser = commands.add("review", review)
    parser.add_argument("run", metavar="RUN")
    add_curves_flag(parser)
    parser.add_argument(
        "--label-errors", action="store_true", help="list the likely ones, in all splits"
    )

    parser = commands.add("relabel", relabel)
    parser.add_argument("data", metavar="DATA", help="a data set, or a run that was trained on it")
    image = "IMAGE is a file's name in the data set, or a place such as 'train image 12'"
    parser.add_argument("--set", action="append", default=[], metavar="IMAGE=CLASS", help=image)
    parser.add_argument("--leave-out", action="append", default=[], metavar="IMAGE")
    parser.add_argument("--name", default="", help="of the new version; by default DATA-revised")


def add_curves_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--curves", action="store_true", help="add the ROC and precision-recall curves to the JSON"
    )


def review(options: Namespace) -> Result:
    """Show a run's scores, classes and most confident mistakes, or its data's label errors."""
    if options.label_errors:
        return _label_errors(options.run)
    found = convscope.review_run(options.run)
    value = found.as_data(options.curves)
    return Result(value, f"Test {found.headline}\n\n{scores_text(value)}")


def relabel(options: Namespace) -> Result:
    """Keep a new version of a data set, with some images relabelled or left out."""
    labels = {}
    for change in options.set:
        image, _, label = change.rpartition("=")
        if not image:
            raise InputError(f"`--set {change}` must have the form IMAGE=CLASS.")
        labels[image] = label
    name = convscope.relabel(options.data, labels, leave_out=options.leave_out, name=options.name)
    value = {"name": name, "relabelled": len(labels), "left_out": len(set(options.leave_out))}
    text = f"Kept {name}: {value['relabelled']} relabelled, {value['left_out']} left out"
    return Result(value, printable(text))


def scores_text(value: dict[str, Any]) -> str:
    """The tables of a review's or an evaluation's JSON."""
    scores = {key: figure for key, figure in value.items() if isinstance(figure, float)}
    classes = [row for row in value["classes"] if row.get("images") != 0]
    tables = [_table([scores]), _table(classes), _table(value["mistakes"])]
    confusion = value.get("confusion")
    if confusion and len(confusion["labels"]) <= WIDEST_MATRIX:
        pairs = zip(confusion["labels"], confusion["counts"], strict=True)
        rows = [(label, *counts) for label, counts in pairs]
        tables.insert(2, table(("truth \\ predicted", *confusion["labels"]), rows))
    return "\n\n".join(filter(None, tables))


def percent(value: object) -> object:
    """A share as a percentage, and any other cell as it is."""
    if value is None:
        return "–"
    return f"{100 * value:.1f} %" if isinstance(value, float) else value


def _label_errors(run: str) -> Result:
    found = convscope.find_label_errors(run, progress=show_share)
    rows = found.as_data()
    summary = f"{len(rows):,} of {len(found.searched):,} images may be labelled wrongly."
    if len(rows) > MOST_SUSPECTS:
        summary += f" These are the likeliest {MOST_SUSPECTS}; --json lists all."
    columns = ("image", "split", "suspicion", "reason")
    shown = [{key: row[key] for key in columns} for row in rows[:MOST_SUSPECTS]]
    return Result(rows, f"{summary}\n\n{_table(shown)}".strip())


def _table(rows: list[dict[str, Any]]) -> str:
    cells = [list(map(percent, row.values())) for row in rows]
    return table(list(rows[0]), cells) if rows else ""
