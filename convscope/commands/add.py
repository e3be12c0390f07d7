from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from convscope.commands import Commands, Result, printable, table
from convscope.errors import InputError
from convscope.units import count_text, shape_text

if TYPE_CHECKING:
    from convscope.api.adding import AddedModel

CHECK_HELP = "labelled images, on which other usual preprocessing is tried too"


def register(commands: Commands) -> None:
    parser = commands.add("add", add)
    about = "file.py:Name, timm:NAME, torchvision:NAME or an ONNX file"
    parser.add_argument("source", metavar="SOURCE", help=about)
    parser.add_argument("--name", required=True, help="by which other commands take it")
    parser.add_argument("--weights", metavar="FILE", help=".pt, .pth, .ckpt or .safetensors")
    parser.add_argument("--labels", metavar="FILE", help="one a line, in the order of the outputs")
    about = "an argument for the class or function, such as num_classes=100"
    parser.add_argument("--arg", action="append", default=[], metavar="KEY=VALUE", help=about)
    parser.add_argument(
        "--input", metavar="CxHxW", help="by default the first usual size that fits"
    )
    parser.add_argument("--mean", metavar="A,B,C", help="subtracted from values from 0 to 1")
    parser.add_argument("--std", metavar="A,B,C", help="by which they are then divided")
    about = "keep the middle: 0.875 for Resize(256) and CenterCrop(224)"
    parser.add_argument("--crop", type=float, metavar="SHARE", help=about)
    parser.add_argument("--bgr", action="store_true", help="it takes blue first, as Caffe's do")
    parser.add_argument("--check", metavar="DATA", help=CHECK_HELP)
    parser.add_argument("--replace", action="store_true", help="one that has the same name")

    parser = commands.add("models", models)
    parser.add_argument("name", nargs="?", metavar="NAME", help="show this one in full")
    parser.add_argument("--check", metavar="DATA", help=CHECK_HELP)
    parser.add_argument("--remove", action="store_true", help="remove it from the workspace")


def add(options: Namespace) -> Result:
    """Keep a model of your own in the workspace, under a name that other commands take."""
    from convscope.adding.options import read_arguments
    from convscope.api.adding import AddedModel, add_model
    from convscope.workspace import Workspace

    workspace = Workspace()
    keys = ("weights", "labels", "input", "mean", "std", "crop", "bgr", "replace")
    given = {key: getattr(options, key) for key in keys}
    arguments = read_arguments(options.arg)
    run = add_model(options.source, options.name, arguments=arguments, workspace=workspace, **given)
    return _described(AddedModel.of(workspace, run), options.check)


def models(options: Namespace) -> Result:
    """List the models that were added, or show, check or remove one."""
    from convscope.api.adding import AddedModel, list_models, remove_model
    from convscope.workspace import Workspace
    from convscope.workspace.added import require_added

    if options.name is None:
        if options.remove or options.check:
            raise InputError("Name the model, as in `convscope models NAME --remove`.")
        return _listed(list_models())
    workspace = Workspace()
    run = require_added(workspace, options.name)
    if options.remove:
        remove_model(run.id, workspace=workspace)
        return Result({"removed": run.id}, f"Removed `{run.id}`.")
    return _described(AddedModel.of(workspace, run), options.check)


def _listed(found: "list[AddedModel]") -> Result:
    rows = [
        (m.run.id, m.report.origin, shape_text(m.run.input), f"{m.run.params:,}", f"{m.run.macs:,}")
        for m in found
    ]
    text = table(("name", "from", "input", "parameters", "MACs"), rows)
    empty = "No models yet. See `convscope add --help`."
    return Result([model.as_data() for model in found], text if rows else empty)


def _described(model: "AddedModel", data: str | None) -> Result:
    run = model.run
    costs = f"{count_text(run.params)} parameters, {count_text(run.macs)} MACs"
    lines = [f"`{run.id}`, from {model.report.origin}: {costs}"]
    lines += [f"  {key:<7}{text}" for key, text in model.facts.items()]
    lines += model.report.notes
    value = model.as_data()
    failure = ""
    if data:
        try:
            value["check"], verdict = _checked(model, data)
            lines += verdict
        except InputError as error:
            failure = f"The model is kept, but could not be checked. {error}"
    elif model.report.trained and {"mean", "input"} & set(model.report.assumed):
        lines.append(
            "Wrong preprocessing gives plausible nonsense. Check it on labelled images: "
            f"convscope models {run.id} --check DATA"
        )
    return Result(value, "\n".join(map(printable, lines)), failure)


def _checked(model: "AddedModel", data: str) -> tuple[dict[str, object], list[str]]:
    from convscope.api.adding import check_preprocessing, numbers_text

    check = check_preprocessing(model.run, data)
    lines = [check.text]
    if better := check.better:
        flags = f"--mean {numbers_text(better.mean)} --std {numbers_text(better.std)}"
        lines.append(
            f"Add it again with --replace {flags}" + " --bgr" * (better.swapped != model.is_bgr)
        )
    return asdict(check), lines
