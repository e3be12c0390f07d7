from argparse import Namespace

import convscope
from convscope.commands import MODEL_HELP, Commands, Result


def register(commands: Commands) -> None:
    parser = commands.add("export", export)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--format", required=True, choices=("python", "onnx", "yaml"))
    parser.add_argument("--out", required=True, metavar="FILE")


def export(options: Namespace) -> Result:
    """Write a model as a PyTorch file, as ONNX or as YAML."""
    path = convscope.export_model(options.model, options.format, options.out)
    return Result({"format": options.format, "out": str(path)}, f"Wrote {path}")
