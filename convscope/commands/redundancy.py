from argparse import Namespace
from dataclasses import asdict

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, table

HEADER = ("layer", "channels", "near twins", "nearest correlation", "effective rank", "dead")


def register(commands: Commands) -> None:
    parser = commands.add("redundancy", redundancy)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("image", metavar="IMAGE", nargs="?", help="by default the run's own data")
    parser.add_argument("--data", metavar="DATA", help="measure on this data set")
    parser.add_argument("--images", type=int, metavar="N", help="of the data set; by default 256")
    parser.add_argument("--threshold", type=float, metavar="R", help="for twins; by default 0.8")


def redundancy(options: Namespace) -> Result:
    """Measure how much each layer's feature maps repeat one another."""
    given = {name: getattr(options, name) for name in ("data", "images", "threshold")}
    layers = convscope.measure_redundancy(
        options.model, options.image, **{k: v for k, v in given.items() if v is not None}
    )
    rows = [
        (
            one.layer,
            one.channels,
            f"{100 * one.twin_share:.0f} %",
            f"{one.nearest_correlation:.3f}",
            f"{one.effective_rank:.1f}",
            one.dead_channels,
        )
        for one in layers
    ]
    first = layers[0]
    note = f"Measured on {first.measured_on}" + (f" ({first.images})." if first.images > 1 else ".")
    note += "" if first.trained else " The network is untrained."
    return Result([asdict(one) for one in layers], f"{table(HEADER, rows)}\n{note}")
