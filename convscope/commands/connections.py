from argparse import Namespace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, table
from convscope.errors import InputError
from convscope.files import write_atomically
from convscope.palette import ACCENT

if TYPE_CHECKING:
    from convscope.training.connections import Connections

CELL = 4  # pixels


def register(commands: Commands) -> None:
    parser = commands.add("connections", connections)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--out", type=Path, metavar="F.png", help="draw the connection matrix")


def connections(options: Namespace) -> Result:
    """Show which inputs the learned groups of a CondenseNet run read."""
    if options.out and options.out.suffix.lower() != ".png":
        raise InputError(f"`--out` must end in .png, not `{options.out.name}`.")
    found = convscope.learned_connections(options.run)
    if options.out:
        write_atomically(options.out, _picture(found))
    layers = []
    rows = []
    for layer in found.layers:
        kept = layer.kept()
        indices = [group.nonzero()[0].tolist() for group in kept]
        layers.append({"layer": layer.name, "inputs": layer.inputs, "kept": indices})
        rows.append((layer.name, len(kept), layer.inputs, len(indices[0]), (~kept.any(0)).sum()))
    header = ("layer", "groups", "inputs", "read by each group", "read by none")
    return Result(layers, table(header, rows))


def _picture(found: "Connections") -> bytes:
    from PIL import Image, ImageColor

    from convscope.training.connections import ABSENT

    cells = (found.matrix() - ABSENT).astype("uint8").repeat(CELL, 0).repeat(CELL, 1)
    image = Image.fromarray(cells)
    image.putpalette(
        [v for name in ("white", "gainsboro", ACCENT) for v in ImageColor.getrgb(name)]
    )
    content = BytesIO()
    image.save(content, "PNG")
    return content.getvalue()
