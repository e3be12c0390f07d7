from argparse import Namespace

import convscope
from convscope.commands import Commands, Result, table
from convscope.errors import InputError
from convscope.units import shape_text

DATA_HELP = (
    "a built-in or kept name, or the path of a folder, ZIP, file of labels, .npz or idx file"
)


def register(commands: Commands) -> None:
    parser = commands.add("data", data)
    parser.add_argument("data", nargs="?", metavar="DATA", help=DATA_HELP)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--keep", metavar="NAME", help="copy it into the workspace under a name")
    action.add_argument("--delete", action="store_true", help="delete a kept data set")


def data(options: Namespace) -> Result:
    """Prepare a data set, and show its classes and splits. Without DATA, list the names."""
    if options.data is None:
        if options.keep or options.delete:
            raise InputError("Name a data set. See `convscope data --help`.")
        return _names()
    if options.delete:
        convscope.Workspace().data.delete(options.data)
        return Result([options.data], f"Deleted {options.data}")
    return _describe(
        convscope.keep_data(options.data, options.keep) if options.keep else options.data
    )


def _names() -> Result:
    from convscope.data.builtin.catalogue import BUILT_IN

    names = dict.fromkeys(convscope.Workspace().data.kept(), "Your own.")
    names |= {name: entry.about for name, entry in BUILT_IN.items()}
    return Result(list(names), table(("name", "about"), names.items()))


def _describe(reference: str) -> Result:
    from convscope.data.quality.advice import warnings_about

    found = convscope.load_data(reference)
    outline, warnings = found.outline, warnings_about(found)
    totals = zip(found.classes, found.class_counts.sum(0), strict=True)
    objects = ", ".join(f"{total:,} {name}" for name, total in totals)
    rows = [
        ("task", outline.task),
        ("images", shape_text(outline.shape)),
        ("classes", ", ".join(outline.classes)),
        *((split, f"{count:,}") for split, count in found.counts.items()),
        *([("objects", objects)] if found.has_objects else []),
        *(("warning", warning) for warning in warnings),
        *(("skipped", reason) for reason in outline.skipped),
    ]
    more = {
        "counts": found.counts,
        "class_counts": dict(zip(found.counts, found.class_counts.tolist(), strict=True)),
        "fingerprint": found.fingerprint,
        "warnings": warnings,
        "duplicates": [[copy.model_dump() for copy in group] for group in found.report.duplicates],
    }
    return Result(outline.model_dump() | more, table(("name", outline.name), rows))
