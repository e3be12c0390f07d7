import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, printable, table
from convscope.errors import InputError
from convscope.units import shape_text

if TYPE_CHECKING:
    from convscope.data.dataset import DataSet
    from convscope.data.reading import Reading

DATA_HELP = (
    "a built-in or kept name, or the path of a folder, an archive or a file of labels or arrays"
)
MOST_SKIPPED = 20  # in the table; the JSON has them all


def register(commands: Commands) -> None:
    parser = commands.add("data", data)
    parser.add_argument("data", nargs="?", metavar="DATA", help=DATA_HELP)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--keep", metavar="NAME", help="copy it into the workspace under a name")
    action.add_argument("--delete", action="store_true", help="delete a kept data set")
    action.add_argument("--dry-run", action="store_true", help="only show how a path is read")
    parser.add_late_flags = _add_choices


def _add_choices(parser: ArgumentParser, _: Sequence[str]) -> None:
    from convscope.data.reading import Choices, flag_for

    group = parser.add_argument_group("how a path is read")
    for name, field in Choices.model_fields.items():
        group.add_argument(flag_for(name), default="", metavar="VALUE", help=field.description)


def data(options: Namespace) -> Result:
    """Prepare a data set, and show its classes and splits. Without DATA, list the names."""
    from convscope.data.reading import Choices

    if options.data is None:
        if options.keep or options.delete or options.dry_run:
            raise InputError("Name a data set. See `convscope data --help`.")
        return _names()
    store = convscope.Workspace().data
    if options.delete:
        store.delete(options.data)
        return Result([options.data], f"Deleted {options.data}")
    choices = Choices.of({name: getattr(options, name) for name in Choices.model_fields})
    if options.dry_run:
        return _describe_reading(store.read(store.path_of(options.data), choices))
    announce = None if options.json else _announce
    if options.keep:
        path = store.path_of(options.data)
        return _describe(
            store.load(store.keep(path, options.keep, choices=choices, announce=announce))
        )
    return _describe(store.load(options.data, choices, announce=announce))


def _announce(reading: "Reading") -> None:
    """Tells someone who is waiting at a terminal, in time to stop a long import."""
    if sys.stderr.isatty():
        print(printable(f"Importing, with {reading.summary}."), file=sys.stderr)


def _describe_reading(reading: "Reading") -> Result:
    from convscope.data.reading import flag_for, listing

    rows = [
        ("task", reading.task),
        ("classes", ", ".join(f"{name} ({count:,})" for name, count in reading.classes.items())),
        *((split, f"{count:,}") for split, count in reading.splits.items()),
        *(
            (flag_for(part.choice), listing(filter(None, part.options), "or", most=20))
            for part in reading.parts
            if part.options.keys() - {part.value}
        ),
    ]
    value = reading.model_dump() | {"reading": reading.summary}
    return Result(value, table(("reading", reading.summary), rows))


def _names() -> Result:
    from convscope.data.builtin.catalogue import BUILT_IN

    names = dict.fromkeys(convscope.Workspace().data.kept(), "Your own.")
    names |= {name: entry.about for name, entry in BUILT_IN.items()}
    return Result(list(names), table(("name", "about"), names.items()))


def _describe(found: "DataSet") -> Result:
    from convscope.data.quality.advice import warnings_about

    outline = found.outline
    reading = found.report.reading
    warnings = warnings_about(found)
    unlisted = len(outline.skipped[MOST_SKIPPED:])
    totals = zip(found.classes, found.class_counts.sum(0), strict=True)
    objects = ", ".join(f"{total:,} {name}" for name, total in totals)
    rows = [
        *([("reading", reading)] if reading else []),
        ("task", outline.task),
        ("images", shape_text(outline.shape)),
        *([("values", "{:g} to {:g}".format(*outline.value_range))] if outline.value_range else []),
        ("classes", ", ".join(outline.classes)),
        *((split, f"{count:,}") for split, count in found.counts.items()),
        *([("objects", objects)] if found.has_objects else []),
        *(("warning", warning) for warning in warnings),
        *(("skipped", reason) for reason in outline.skipped[:MOST_SKIPPED]),
        *([("skipped", f"and {unlisted:,} more, which --json lists")] if unlisted else []),
    ]
    more = {
        "reading": reading,
        "counts": found.counts,
        "class_counts": dict(zip(found.counts, found.class_counts.tolist(), strict=True)),
        "fingerprint": found.fingerprint,
        "warnings": warnings,
        "duplicates": [[copy.model_dump() for copy in group] for group in found.report.duplicates],
    }
    return Result(outline.model_dump() | more, table(("name", outline.name), rows))
