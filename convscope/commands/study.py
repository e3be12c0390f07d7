from argparse import Namespace
from typing import TYPE_CHECKING

import convscope
from convscope.commands import Commands, Result, printable, table
from convscope.commands.data import DATA_HELP
from convscope.commands.train import add_ray, outcome, recipe_changes
from convscope.errors import InputError
from convscope.terminal import show_progress
from convscope.units import count_text

if TYPE_CHECKING:
    from convscope.studies.arms import ArmResult


def register(commands: Commands) -> None:
    parser = commands.add("study", study)
    parser.add_argument("name", nargs="?", metavar="NAME", help="a study's name or YAML file")
    parser.add_argument("--data", help=f"by default the study's own; {DATA_HELP}")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--epochs", type=float, metavar="N", help="fractions are allowed")
    budget.add_argument("--seconds", type=float, metavar="N", help="a budget of time instead")
    parser.add_argument("--seeds", type=int, metavar="N", help="runs for each arm")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option of the recipe"
    )
    parser.add_argument("--results", action="store_true", help="show its last table; train nothing")
    add_ray(parser)
    parser.set_defaults(needs_worker=lambda given: given.name and not (given.results or given.ray))


def study(options: Namespace) -> Result:
    """Repeat a paper's table over several seeds. Without a name, list the ready-made studies."""
    if options.name is None:
        return _listing()
    if options.results:
        results = convscope.study_results(options.name)
        if not results:
            raise InputError(f"No run of `{options.name}` has finished. Leave out `--results`.")
        return _table(results)
    runs = convscope.run_study(
        options.name,
        options.data,
        seeds=options.seeds,
        ray=options.ray,
        watch=show_progress,
        **recipe_changes(options),
    )
    return _table(convscope.study_results(runs), outcome(runs).failure)


def _listing() -> Result:
    studies = convscope.list_studies()
    rows = [(name, s.paper, len(s.arms), s.seeds, s.data, s.title) for name, s in studies.items()]
    value = [
        {"name": name} | s.model_dump(mode="json", by_alias=True) for name, s in studies.items()
    ]
    return Result(value, table(("name", "paper", "arms", "seeds", "data", "title"), rows))


def _table(results: list["ArmResult"], failure: str = "") -> Result:
    rows = [
        (
            r.entry.name,
            r.entry.accuracy_text,
            r.quoted,
            r.outcome,
            count_text(r.entry.run.params),
            count_text(r.entry.run.macs),
        )
        for r in results
    ]
    header = ("arm", "measured", "quoted", "against the first", "parameters", "MACs")
    lines = [table(header, rows), *(printable(result.caption) for result in results[:1])]
    return Result([result.as_row() for result in results], "\n".join(lines), failure)
