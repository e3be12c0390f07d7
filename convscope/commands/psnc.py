from argparse import Namespace
from pathlib import Path

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, table
from convscope.files import write_atomically


def register(commands: Commands) -> None:
    parser = commands.add("psnc", psnc)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--grow", type=int, metavar="N", help="pixels added to kernels (2)")
    parser.add_argument("--widen", type=float, metavar="F", help="of the last hidden layer (1.2)")
    parser.add_argument("--out", type=Path, metavar="FILE", help="a YAML file for the new network")


def psnc(options: Namespace) -> Result:
    """Trade a linear layer's parameters for larger kernels, and show the costs before and after."""
    given = {key: vars(options)[key] for key in ("grow", "widen") if vars(options)[key] is not None}
    edited = convscope.apply_psnc(options.model, **given)
    before = convscope.summarise(options.model)
    after = convscope.summarise(edited)
    if options.out:
        write_atomically(options.out, convscope.to_yaml(edited).encode())
    costs = {"parameters": (before.params, after.params), "MACs": (before.macs, after.macs)}
    rows = [(name, f"{a:,}", f"{b:,}", f"{b / a - 1:+.1%}") for name, (a, b) in costs.items()]
    value = {
        "before": {"params": before.params, "macs": before.macs},
        "after": {"params": after.params, "macs": after.macs},
        "architecture": edited.as_data(),
    }
    return Result(value, table(("", "before", "after", "change"), rows))
