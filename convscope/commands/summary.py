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
    parser.add_argument(
        "--winograd", action="store_true", help="also calculate multiplications under Winograd"
    )
    parser.add_argument("--tile", type=int, choices=(2, 4), default=2, help="for --winograd")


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
    result = Result(asdict(found), f"{text}\n{flops}")
    return _with_winograd(result, options) if options.winograd else result


def _with_winograd(result: Result, options: Namespace) -> Result:
    from convscope.analysis.winograd import CAVEAT

    found = convscope.count_winograd(
        options.model, tile=options.tile, input=options.input, classes=options.classes
    )
    rows = [
        (row.id, f"{row.direct:,}", f"{row.winograd:,}", f"{row.ratio:.2f}×")
        for row in (*found.layers, found.total)
        if row.direct
    ]
    text = table(("layer", "direct multiplications", found.name, "fewer"), rows)
    value = result.value | {"winograd": asdict(found) | {"note": CAVEAT}}
    return Result(value, f"{result.text}\n\n{text}\n{CAVEAT}")
