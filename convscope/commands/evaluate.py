from argparse import ArgumentParser, Namespace
from pathlib import Path

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, printable, table
from convscope.commands.data import DATA_HELP
from convscope.commands.review import add_curves_flag, percent, scores_text
from convscope.terminal import show_share


def register(commands: Commands) -> None:
    parser = commands.add("evaluate", evaluate)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--data", required=True, metavar="DATA", help=DATA_HELP)
    _add_split_flag(parser)
    add_curves_flag(parser)

    parser = commands.add("robustness", robustness)
    parser.add_argument("models", nargs="+", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--data", metavar="DATA", help="by default the first model's own")
    _add_split_flag(parser)
    parser.add_argument("--images", type=int, default=500, metavar="N", help="by default 500")
    parser.add_argument(
        "--only", metavar="A,B", help="some of blur, noise, jpeg, brightness, shift and fgsm"
    )
    parser.add_argument("--out", metavar="FILE", help="a .svg, .png or .pdf chart, or a .csv")


def _add_split_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--split",
        choices=("train", "val", "test", "all"),
        help="by default the test split if the data came with one, and otherwise all",
    )


def evaluate(options: Namespace) -> Result:
    """Score a model on a labelled data set, matching the classes by name."""
    found = convscope.evaluate(
        options.model, options.data, split=options.split, progress=show_share
    )
    value = found.as_data(options.curves)
    images = "All images" if value["split"] == "all" else f"The {value['split']} split"
    lines = [f"{images} of {value['data']}: {found.review.headline}", *found.notes]
    return Result(value, "\n".join(map(printable, lines)) + f"\n\n{scores_text(value)}")


def robustness(options: Namespace) -> Result:
    """Score models under blur, noise, JPEG, brightness, shift and an FGSM step."""
    from convscope.inference.chart import file_format, save
    from convscope.inference.corruptions import CORRUPTIONS

    if options.out:
        file_format(Path(options.out))  # before the work, which may take minutes
    found = convscope.measure_robustness(
        options.models,
        options.data,
        split=options.split,
        images=options.images,
        corruptions=options.only.replace(",", " ").split() if options.only else (),
        progress=show_share,
    )
    parts = [printable(f"Each model's {found.measure} on {found.images:,} images of {found.data}")]
    for key in found.corruptions:
        curves = {model: found.curve(model, key) for model in found.models}
        curves = {model: curve for model, curve in curves.items() if curve}
        levels = [f"{level:g}" for level in next(iter(curves.values()))]
        rows = [(model, *map(percent, curve.values())) for model, curve in curves.items()]
        parts.append(table((f"{CORRUPTIONS[key].title}: {CORRUPTIONS[key].axis}", *levels), rows))
    if options.out:
        save(found, options.out)
    return Result(found.as_data(), "\n\n".join([*parts, *map(printable, found.notes)]))
