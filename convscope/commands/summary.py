from argparse import Namespace
from dataclasses import asdict

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, table
from convscope.units import count_text, shape_text


def register(commands: Commands) -> None:
    parser = commands.add("summary", summary)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--input", metavar="CxHxW", help="by default the network's own")
    parser.add_argument("--classes", type=int, metavar="N")


def summary(options: Namespace) -> Result:
    """Show each layer's shape, parameters and MACs."""
    found = convscope.summarise(options.model, input=options.input, classes=options.classes)
    rows = [
        (layer.id, layer.block, shape_text(layer.shape), f"{layer.params:,}", f"{layer.macs:,}")
        for layer in found.layers
    ]
    total = ("total", "", "", f"{found.params:,}", f"{found.macs:,}")
    text = table(("layer", "block", "output", "parameters", "MACs"), [*rows, total])
    flops = f"{count_text(2 * found.macs)}FLOPs (2 × MACs) for one {shape_text(found.input)} image"
    return Result(asdict(found), f"{text}\n{flops}")
