from argparse import Namespace

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, table
from convscope.explain.heatmaps.methods import METHODS
from convscope.terminal import show_share
from convscope.units import shape_text


def register(commands: Commands) -> None:
    parser = commands.add("explain", explain)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("image", metavar="IMAGE")
    parser.add_argument("--method", metavar="M", help=", ".join(METHODS))
    parser.add_argument("--layer", metavar="L", help="by default the last that shows a place")
    parser.add_argument("--class", dest="label", metavar="C", help="by default the likeliest")
    parser.add_argument("--check", action="store_true", help="measure the map's faithfulness")
    parser.add_argument("--out", metavar="FILE", help="a .png for the overlay, a .npy for the map")
    boxes = parser.add_argument_group("detectors", "One map shows all boxes, at the SPPF.")
    boxes.add_argument("--confidence", type=float, metavar="C", help="by default 0.5")
    boxes.add_argument("--box", type=int, metavar="N", help="explain this box; the surest is 1")


def explain(options: Namespace) -> Result:
    """Classify an image or detect its objects, and show where the network looked."""
    from convscope.explain.saving import output_format

    if options.out:
        output_format(options.out)  # before the work, which may take minutes
    found = convscope.explain_image(
        options.model,
        options.image,
        method=options.method,
        layer=options.layer,
        label=options.label,
        check=options.check,
        confidence=options.confidence,
        box=options.box,
        progress=show_share,
    )
    header, rows = found.table()
    predictions = table(header, rows) if rows else "No boxes."
    layer = found.heatmap.layer
    facts = [
        ("layer", f"{layer.name}, {shape_text(layer.sides)} cells"),
        *found.facts(),
        *(found.faithfulness.facts() if found.faithfulness else ()),
        *(("doubt", doubt) for doubt in found.doubts),
    ]
    if options.out:
        found.save(options.out)
        facts.append(("written to", options.out))
    about = table(("method", found.heatmap.method.name), facts)
    return Result(found.as_data(), f"{predictions}\n\n{about}")
