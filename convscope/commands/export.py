from argparse import Namespace

import convscope
from convscope.commands import MODEL_HELP, Commands, Result
from convscope.commands.runs import listing


def register(commands: Commands) -> None:
    parser = commands.add("export", export)
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--format", required=True, choices=("python", "onnx", "yaml", "svg", "run"))
    parser.add_argument("--out", required=True, metavar="FILE")
    parser.set_defaults(needs_worker=lambda options: options.format == "onnx")
    parser = commands.add("import", import_run)
    parser.add_argument("file", metavar="FILE")
    about = "let the Python code in it run; without this, any code is only shown"
    parser.add_argument("--trust-code", action="store_true", help=about)


def export(options: Namespace) -> Result:
    """Write a model as a PyTorch file, ONNX, YAML or a figure, or a whole run as one file."""
    files = [
        str(path) for path in convscope.export_files(options.model, options.format, options.out)
    ]
    text = f"Wrote {' and '.join(files)}"
    if options.format == "python" and len(files) == 1:
        text += ", without weights, since none are at hand"
    return Result({"format": options.format, "out": files[0], "files": files}, text)


def import_run(options: Namespace) -> Result:
    """Add a run that was exported with --format run."""
    return listing([convscope.import_run(options.file, trust_code=options.trust_code)])
