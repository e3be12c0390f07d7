from argparse import Namespace

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, table
from convscope.explain.methods import GRAD_CAM, METHODS
from convscope.units import shape_text


def register(commands: Commands) -> None:
    parser = commands.add("explain", explain)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("image", metavar="IMAGE")
    parser.add_argument("--method", default=GRAD_CAM.name, metavar="M", help=", ".join(METHODS))
    parser.add_argument("--layer", metavar="L", help="by default the last that shows a place")
    parser.add_argument("--class", dest="label", metavar="C", help="by default the likeliest")
    parser.add_argument("--check", action="store_true", help="measure the map's faithfulness")
    parser.add_argument("--out", metavar="FILE", help="a .png for the overlay, a .npy for the map")


def explain(options: Namespace) -> Result:
    """Classify an image, and show where the network looked."""
    from tqdm import tqdm

    from convscope.explain.explanation import output_format

    if options.out:
        output_format(options.out)  # before the work, which may take minutes
    style = "{percentage:3.0f} % |{bar}| {remaining} left"
    with tqdm(total=1, delay=1, leave=False, disable=None, bar_format=style) as bar:
        found = convscope.explain_image(
            options.model, options.image, method=options.method, layer=options.layer,
            label=options.label, check=options.check,
            progress=lambda done: bar.update(done - bar.n),
        )  # fmt: skip
    heatmap = found.heatmap
    guesses = [(guess.label, f"{100 * guess.probability:.1f} %") for guess in found.predictions]
    facts = [
        ("class", found.label),
        ("layer", f"{heatmap.layer.name}, {shape_text(heatmap.layer.sides)} cells"),
        *(("doubt", doubt) for doubt in found.doubts),
    ]
    if checked := found.faithfulness:
        facts += [
            ("ROAD", f"{100 * checked.road:+.1f} points, random {100 * checked.random_road:+.1f}"),
            ("last layer shuffled", f"correlation {checked.last_layer_shuffled:.2f}"),
            ("all layers shuffled", f"correlation {checked.all_layers_shuffled:.2f}"),
        ]
    if options.out:
        found.save(options.out)
        facts.append(("written to", options.out))
    tables = table(("class", "probability"), guesses), table(("method", heatmap.method.name), facts)
    return Result(found.as_data(), "\n\n".join(tables))
