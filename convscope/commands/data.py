from argparse import Namespace

import convscope
from convscope.commands import Commands, Result, table
from convscope.units import shape_text


def register(commands: Commands) -> None:
    parser = commands.add("data", data)
    parser.add_argument("data", metavar="DATA", help="a built-in name or a path")


def data(options: Namespace) -> Result:
    """Prepare a data set, and show its classes and splits."""
    found = convscope.load_data(options.data)
    outline = found.outline
    rows = [
        ("name", outline.name),
        ("images", shape_text(outline.shape)),
        ("classes", ", ".join(outline.classes)),
        *((split, f"{count:,}") for split, count in found.counts.items()),
        *(("skipped", reason) for reason in outline.skipped),
    ]
    return Result(outline.model_dump() | {"counts": found.counts}, table(rows[0], rows[1:]))
