from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import convscope
from convscope.commands import MODEL_HELP, Commands, Result, printable
from convscope.commands.data import DATA_HELP
from convscope.commands.runs import listing
from convscope.errors import InputError
from convscope.terminal import show_progress

if TYPE_CHECKING:
    from convscope.workspace import Run


def register(commands: Commands) -> None:
    parser = commands.add("train", train)
    parser.add_argument("models", nargs="+", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("--data", default="fashion-mini", help=DATA_HELP)
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--epochs", type=float, metavar="N", help="fractions are allowed")
    budget.add_argument("--seconds", type=float, metavar="N", help="a budget of time instead")
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="runs for each network")
    parser.add_argument("--first-seed", type=int, default=0, metavar="N")
    parser.add_argument(
        "--recipe",
        default="fast",
        metavar="R",
        help="fast, sgd or a paper's; fine-tune or frozen start from the weights of MODEL",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option of the recipe"
    )
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="RULE",
        help="also train variants: swap:OLD=NEW[@STAGES], "
        "sweep:BLOCK.OPTION=A,B, ablate or control",
    )
    add_ray(parser)
    parser = commands.add("resume", resume)
    parser.add_argument("runs", nargs="+", metavar="RUN")
    add_ray(parser)
    parser = commands.add("extend", extend)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--epochs", type=float, required=True, metavar="N")
    add_ray(parser)


def add_ray(parser: ArgumentParser) -> None:
    """For a command that trains, which it does here unless it is given a cluster."""
    parser.add_argument("--ray", default=SUPPRESS, metavar="ADDRESS", help="use this Ray cluster")
    parser.set_defaults(needs_worker=lambda options: not options.ray)


def recipe_changes(options: Namespace) -> dict[str, Any]:
    """What `--set`, `--epochs` and `--seconds` say."""
    settings: dict[str, Any] = {}
    for pair in options.set:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"`--set` takes KEY=VALUE, not `{pair}`.")
        settings[key.strip().replace("-", "_")] = value.strip()
    for key in ("epochs", "seconds"):
        if getattr(options, key) is not None:
            settings[key] = getattr(options, key)
    from convscope.workspace.policies import with_whole_policy

    return with_whole_policy(convscope.Workspace(), settings)


def train(options: Namespace) -> Result:
    """Train networks, each with every seed, under one recipe."""
    from convscope.recipe import make_recipe

    recipe = make_recipe(options.recipe, **recipe_changes(options))
    models = (
        convscope.make_variants(options.models, options.vary) if options.vary else options.models
    )
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    runs = convscope.train(
        models, options.data, recipe=recipe, seeds=seeds, ray=options.ray, watch=show_progress
    )
    return outcome(runs)


def resume(options: Namespace) -> Result:
    """Go on with stopped or interrupted runs from their checkpoints."""
    return outcome(convscope.resume(options.runs, ray=options.ray, watch=show_progress))


def extend(options: Namespace) -> Result:
    """Train a finished run further, as a new run."""
    run = convscope.extend(options.run, options.epochs, ray=options.ray, watch=show_progress)
    return outcome([run])


def outcome(runs: Sequence["Run"]) -> Result:
    bad = next((run for run in runs if run.status in ("failed", "interrupted")), None)
    result = listing(runs, f"Run `{bad.id}` {bad.status}: {bad.note}" if bad else "")
    recipes = (f"{run.name}: {run.recipe.summary}" for run in runs if run.kind != "branches")
    notes = [*map(printable, dict.fromkeys(recipes))]
    for warning in dict.fromkeys(warning for run in runs for warning in run.data_warnings):
        print(f"Warning: {printable(warning)}")  # to standard error, so also with --json
    return replace(result, text="\n".join([result.text, "", *notes]))
