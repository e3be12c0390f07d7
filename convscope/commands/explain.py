from argparse import Namespace
from typing import TYPE_CHECKING

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, table
from convscope.explain.heatmaps.methods import METHODS
from convscope.terminal import show_share
from convscope.units import shape_text

if TYPE_CHECKING:
    from convscope.explain.heatmaps.box_explanation import BoxExplanation
    from convscope.explain.heatmaps.explanation import Explanation

Facts = list[tuple[str, str]]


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
    from convscope.explain.heatmaps.box_explanation import BoxExplanation
    from convscope.explain.saving import output_format

    if options.out:
        output_format(options.out)  # before the work, which may take minutes
    found = convscope.explain_image(
        options.model, options.image, method=options.method, layer=options.layer,
        label=options.label, check=options.check, confidence=options.confidence,
        box=options.box, progress=show_share,
    )  # fmt: skip
    predictions, own = _boxes(found) if isinstance(found, BoxExplanation) else _classes(found)
    layer = found.heatmap.layer
    facts = [
        ("layer", f"{layer.name}, {shape_text(layer.sides)} cells"),
        *own,
        *(("doubt", doubt) for doubt in found.doubts),
    ]
    if options.out:
        found.save(options.out)
        facts.append(("written to", options.out))
    about = table(("method", found.heatmap.method.name), facts)
    return Result(found.as_data(), f"{predictions}\n\n{about}")


def _classes(found: "Explanation") -> tuple[str, Facts]:
    guesses = [(guess.label, f"{100 * guess.probability:.1f} %") for guess in found.predictions]
    facts = [("class", found.label)]
    if checked := found.faithfulness:
        facts += [
            ("ROAD", f"{100 * checked.road:+.1f} points, random {100 * checked.random_road:+.1f}"),
            ("last layer shuffled", f"correlation {checked.last_layer_shuffled:.2f}"),
            ("all layers shuffled", f"correlation {checked.all_layers_shuffled:.2f}"),
        ]
    return table(("class", "probability"), guesses), facts


def _boxes(found: "BoxExplanation") -> tuple[str, Facts]:
    rows = [
        (number, one.label, f"{100 * one.probability:.1f} %", *map(round, one.box))
        for number, one in enumerate(found.predictions, 1)
    ]
    header = ("box", "class", "confidence", "left", "top", "right", "bottom")
    heat = f"{100 * found.heat_inside:.0f} %, on {100 * found.area_inside:.0f} % of the image"
    facts = [("boxes", ", ".join(map(str, found.numbers))), ("heat inside", heat)]
    return table(header, rows) if rows else "No boxes.", facts if found.numbers else []
