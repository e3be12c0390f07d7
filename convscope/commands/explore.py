from argparse import Namespace

import convscope
from convscope.commands import MODEL_HELP, Commands, Result


def register(commands: Commands) -> None:
    parser = commands.add("explore", explore)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("image", metavar="IMAGE")
    parser.add_argument("--out", metavar="FILE", required=True, help="the .html file to write")


def explore(options: Namespace) -> Result:
    """Write an image's way through a network as one HTML file, which works offline."""
    from convscope.explore.view import require_html

    require_html(options.out)
    view = convscope.explore_image(options.model, options.image)
    view.save(options.out)
    layers = list(view.scene["maps"])
    text = f"Wrote {options.out}, with {len(layers)} layers. Open it in a browser."
    return Result({"file": options.out, "layers": layers}, text)
