from argparse import Namespace
from io import BytesIO
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, table
from convscope.commands.data import DATA_HELP
from convscope.commands.train import add_ray, outcome
from convscope.errors import InputError
from convscope.files import write_atomically
from convscope.terminal import show_progress

if TYPE_CHECKING:
    from convscope.data.augmentation.policy import Policy
    from convscope.workspace import Run

POLICY_HELP = "a saved name, a .json file, a search's id, or ID:random for random search's policy"
SHEET_COLUMNS = 10


def register(commands: Commands) -> None:
    about = "Search for augmentation policies, and keep them for `train --set policy=NAME`."
    group = commands.add_parser("policy", help=about, description=about)
    actions = Commands(group.add_subparsers(required=True, metavar="ACTION").add_parser)
    parser = actions.add("search", search)
    parser.add_argument("--data", default="fashion-mini", help=DATA_HELP)
    parser.add_argument("--child", default="tiny-plain", metavar="MODEL", help="a small network")
    parser.add_argument("--children", type=int, metavar="N", help="for each strategy")
    parser.add_argument("--images", type=int, metavar="N", help="training images for each child")
    parser.add_argument("--epochs", type=float, metavar="N", help="for each child")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    add_ray(parser)
    actions.add("report", report).add_argument("run", metavar="RUN")
    actions.add("list", listing)
    parser = actions.add("show", show)
    parser.add_argument("policy", metavar="POLICY", help=POLICY_HELP)
    parser.add_argument(
        "--out", type=Path, metavar="F", help="F.json for its file, or F.png for sample images"
    )
    parser.add_argument("--data", help="take the sample images from this data set")
    parser = actions.add("save", save)
    parser.add_argument("policy", metavar="POLICY", help=POLICY_HELP)
    parser.add_argument("name", nargs="?", default="", metavar="NAME")
    actions.add("delete", delete).add_argument("name", metavar="NAME")


def search(options: Namespace) -> Result:
    """Search with the PPO controller, and at random with the same budget."""
    given = {key: getattr(options, key) for key in ("children", "images", "epochs")}
    run = convscope.search_policy(
        options.data,
        child=options.child,
        seed=options.seed,
        ray=options.ray,
        watch=show_progress,
        **{key: value for key, value in given.items() if value is not None},
    )
    return _report(run)


def report(options: Namespace) -> Result:
    """Show how a search went. `stop`, `resume` and `delete` take its id as they take any run's."""
    return _report(convscope.Workspace().runs.get(options.run))


def listing(options: Namespace) -> Result:
    """List the policies and the searches."""
    from convscope.workspace.run import Kind

    policies = convscope.list_policies()
    runs = convscope.Workspace().runs.of_kind(Kind.POLICY)
    rows = [(policy.name, policy.about) for policy in policies]
    rows += [(run.id, f"A search on {run.data}, {run.status}.") for run in runs]
    value = {"policies": [policy.as_data() for policy in policies], "searches": outcome(runs).value}
    return Result(value, table(("policy", "about"), rows))


def show(options: Namespace) -> Result:
    """Print a policy, and write its file or a picture of what it does."""
    if options.out and options.out.suffix.lower() not in (".json", ".png"):
        raise InputError(f"`--out` must end in .json or .png, not `{options.out.name}`.")
    policy = convscope.load_policy(options.policy)
    if options.out:
        drawn = options.out.suffix.lower() == ".png"
        write_atomically(options.out, _picture(policy, options.data) if drawn else policy.file())
    rows = [(number, *pair) for number, pair in enumerate(policy.sub_policies, 1)]
    return Result(policy.as_data(), table(("sub-policy", "first", "then"), rows))


def save(options: Namespace) -> Result:
    """Keep a search's or a file's policy by name."""
    policy = convscope.save_policy(options.policy, options.name)
    return Result(policy.as_data(), f"Saved {policy.name}")


def delete(options: Namespace) -> Result:
    """Delete a saved policy. Runs that used it keep their own copy."""
    convscope.delete_policy(options.name)
    return Result(options.name, f"Deleted {options.name}")


def _picture(policy: "Policy", data: str | None) -> bytes:
    from convscope.data.augmentation.samples import photo_samples, sample_sheet

    split = convscope.load_data(data).splits["train"] if data else None
    images = split.sample(SHEET_COLUMNS).images if split else photo_samples(SHEET_COLUMNS)
    content = BytesIO()
    sample_sheet(policy, images).save(content, "PNG")
    return content.getvalue()


def _report(run: "Run") -> Result:
    from convscope.search.augmentation.record import STRATEGIES
    from convscope.studies.policy_verdict import controller_verdict

    record = convscope.policy_search_record(run)
    scores: dict[str, list[float]] = {name: record.accuracies(name) for name in STRATEGIES}
    scores["no policy"] = [] if record.baseline is None else [record.baseline]
    rows = [
        (name, len(found), f"{100 * fmean(found):.1f} %", f"{100 * max(found):.1f} %")
        for name, found in scores.items()
        if found
    ]
    verdict = controller_verdict(record)
    lines = (
        table(("strategy", "children", "mean validation accuracy", "best"), rows),
        verdict,
        f"The search {run.id} is {run.status}. To keep its policy: "
        f"convscope policy save {run.id} NAME",
    )
    value = {"id": run.id, "status": run.status, "verdict": verdict} | record.model_dump()
    return Result(value, "\n".join(lines), outcome([run]).failure)
