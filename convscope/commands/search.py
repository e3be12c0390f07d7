from argparse import Namespace
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, table
from convscope.commands.data import DATA_HELP
from convscope.commands.train import add_ray, outcome, recipe_changes
from convscope.errors import InputError
from convscope.terminal import show_progress
from convscope.units import count_text, seconds_text

if TYPE_CHECKING:
    from convscope.studies.searches import Search


def register(commands: Commands) -> None:
    parser = commands.add("search", search)
    parser.add_argument("model", metavar="MODEL", help="a gallery or saved name, or a YAML file")
    parser.add_argument("--data", default="fashion-mini", help=DATA_HELP)
    parser.add_argument("--method", choices=("bayesian", "greedy", "random", "grid"))
    parser.add_argument(
        "--space",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="widths (the default), blocks, depth, strides, kernels, hidden or activations",
    )
    parser.add_argument(
        "--mark",
        action="append",
        default=[],
        metavar="RULE",
        help="LAYERS.OPTION=A,B, as in stem.channels=16,32 or block1+block2.block=conv,pdconv",
    )
    parser.add_argument("--trials", type=int, metavar="N", help="candidates to train")
    parser.add_argument("--seconds", type=float, metavar="N", help="for the whole search")
    parser.add_argument("--epochs", type=float, metavar="N", help="for each trial")
    parser.add_argument("--max-macs", metavar="N", help="as in 5M")
    parser.add_argument("--max-params", metavar="N", help="as in 250k")
    parser.add_argument("--max-latency", metavar="MS", help="one image, on one thread")
    parser.add_argument("--fill", action="store_true", help="scale every candidate to --max-macs")
    parser.add_argument("--no-early-stopping", action="store_false", dest="early_stopping")
    parser.add_argument("--tolerance", type=float, metavar="SHARE", help="greedy's; 0.05 at first")
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--recipe", default="fast", metavar="R")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option of the recipe"
    )
    add_ray(parser)
    parser = commands.add("trials", trials)
    parser.add_argument("search", nargs="?", metavar="SEARCH", help="left out, lists the searches")
    parser.add_argument("--trial", type=int, metavar="N", help="for --out; by default the best")
    parser.add_argument("--out", metavar="F", help="write a trial's network as YAML")
    parser = commands.add("train-trial", train_trial)
    parser.add_argument("search", metavar="SEARCH")
    parser.add_argument("--trial", type=int, metavar="N", help="by default the best")
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    parser.add_argument("--epochs", type=float, metavar="N", help="by default the recipe's")
    parser.add_argument("--with-original", action="store_true", help="train the original too")
    add_ray(parser)


def search(options: Namespace) -> Result:
    """Search for a network among the options and blocks that are marked in one."""
    from convscope.recipe import make_recipe
    from convscope.search.networks.settings import Options

    changes = recipe_changes(Namespace(set=options.set, epochs=None, seconds=None))
    found = convscope.search_networks(
        options.model,
        options.data,
        spaces=options.space,
        marks=options.mark,
        recipe=make_recipe(options.recipe, **changes),
        ray=options.ray,
        watch=show_progress,
        **{key: getattr(options, key) for key in Options.model_fields},
    )
    return Result(found.as_data(), _report(found), outcome([found.run]).failure)


def trials(options: Namespace) -> Result:
    """Show a search's trials. `stop`, `resume` and `delete` take its id as they take any run's."""
    if (options.trial is not None and not options.out) or (options.out and not options.search):
        raise InputError("To write a trial, give a search and a file: SEARCH --out F [--trial N].")
    if options.search is None:
        every = convscope.list_searches()
        rows = [(s.run.id, s.run.name, s.run.data, s.run.status, s.tally) for s in every]
        value = [found.as_data() for found in every]
        return Result(value, table(("id", "name", "data", "status", "trials"), rows))
    found = convscope.load_search(options.search)
    if options.out:
        convscope.export_files(found.network(options.trial), "yaml", options.out)
    return Result(found.as_data(), f"Wrote {options.out}" if options.out else _report(found))


def train_trial(options: Namespace) -> Result:
    """Train a search's trial with the full budget and new seeds, as ordinary runs."""
    runs = convscope.train_trial(
        options.search,
        options.trial,
        seeds=options.seeds,
        epochs=options.epochs,
        with_original=options.with_original,
        ray=options.ray,
        watch=show_progress,
    )
    return outcome(runs)


def _report(found: "Search") -> str:
    trained = found.record.trained
    run = found.run
    rows = [
        (
            trial.number,
            row["State"],
            "" if trial.accuracy is None else f"{100 * trial.accuracy:.1f} %",
            count_text(trial.macs),
            count_text(trial.params),
            f"{trial.latency_ms:.2g} ms",
            *found.values(trial).values(),
        )
        for trial, row in zip(trained, found.rows(trained), strict=True)
    ]
    labels = [mark.label for mark in found.settings.marks]
    score = f"validation {run.measure}"
    lines = [
        table(("trial", "state", score, "MACs", "parameters", "latency", *labels), rows),
        f"The search {run.id} is {run.status}: {found.tally}. Each had {run.recipe.budget}, "
        f"and all took {seconds_text(found.record.seconds)}. {found.record.ending}",
    ]
    if found.best:
        lines.append(
            f"The best is trial {found.best.number}. To confirm it on new seeds: "
            f"convscope train-trial {run.id} --with-original"
        )
    return "\n".join(lines)
