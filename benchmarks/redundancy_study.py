"""Does PDConv leave fewer duplicate maps than standard convolution, or than Ghost?

python -m benchmarks.redundancy_study DATA [--epochs N] [--seeds N] [--recipe R]

Prints Markdown tables. Every figure is a mean over seeds, with its 95 % interval.
"""

import tempfile
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from statistics import fmean

import convscope
from convscope.api.explaining import MeasuredLayer
from convscope.architecture import Architecture, edits, gallery
from convscope.explain.features.redundancy import THRESHOLD
from convscope.explain.features.replacement import replacement_test
from convscope.studies.statistics import interval
from convscope.workspace import Run, Status, Workspace

BLOCKS = [f"block{number}" for number in range(1, 6)]  # the stem is the same in all three
STRICT_THRESHOLD = 0.9
SHARES = (0.1, 0.2, 0.3)
SCORED_IMAGES = 1000
Figures = dict[str, float]


def networks() -> list[Architecture]:
    plain = gallery.load("tiny-plain")
    ghost = edits.swap(plain, BLOCKS, "ghost", kernel=3).replace(name="tiny-ghost")
    return [plain, ghost, gallery.load("tiny-pdconv")]


def redundancy(run: Run, workspace: Workspace) -> Figures:
    """Each is a mean over the five blocks."""

    def measure(threshold: float) -> list[MeasuredLayer]:
        layers = convscope.measure_redundancy(run, threshold=threshold, workspace=workspace)
        return [one for one in layers if one.layer in BLOCKS]

    usual, strict = measure(THRESHOLD), measure(STRICT_THRESHOLD)
    return {
        "test accuracy (%)": 100 * (run.test_score or 0),
        f"twins from {THRESHOLD} (%)": 100 * fmean(one.twin_share for one in usual),
        f"twins from {STRICT_THRESHOLD} (%)": 100 * fmean(one.twin_share for one in strict),
        "nearest correlation (%)": 100 * fmean(one.nearest_correlation for one in usual),
        "effective rank (%)": 100 * fmean(one.effective_rank / one.channels for one in usual),
        "dead (%)": 100 * fmean(one.dead_channels / one.channels for one in usual),
    }


def replacement(run: Run, workspace: Workspace) -> Figures:
    model = convscope.load_model(run, workspace=workspace)
    data = workspace.data.load(run.data_reference)
    intact, *rest = replacement_test(model, data, shares=SHARES, scored_images=SCORED_IMAGES)
    figures = {"none replaced": 100 * intact.accuracy}
    for one in rest:
        figures[f"{100 * one.share:.0f} % twins"] = 100 * one.accuracy
        figures[f"{100 * one.share:.0f} % random"] = 100 * fmean(one.random_accuracies)
    return figures


def markdown(by_network: dict[str, list[Figures]]) -> str:
    def cell(values: Sequence[float]) -> str:
        mean, half = interval(values)
        return f"{mean:.1f}" + ("" if half is None else f" ± {half:.1f}")

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    columns = list(next(iter(by_network.values()))[0])
    rows = [
        line([f"`{name}`", *(cell([seed[column] for seed in seeds]) for column in columns)])
        for name, seeds in by_network.items()
    ]
    return "\n".join([line(["network", *columns]), line(["---"] * (len(columns) + 1)), *rows])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--epochs", type=float)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--recipe", default="fast")
    options = parser.parse_args()
    given = {"recipe": options.recipe} | ({"epochs": options.epochs} if options.epochs else {})
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        runs = convscope.train(
            networks(), options.data, seeds=options.seeds, workspace=workspace, **given
        )
        assert all(run.status is Status.FINISHED for run in runs), [run.note for run in runs]
        print(f"{runs[0].data}, {options.recipe} recipe, {runs[0].budget}, {options.seeds} seeds")
        titles = {"Redundancy": redundancy, "Validation accuracy (%) after replacing": replacement}
        for title, measure in titles.items():
            by_network: dict[str, list[Figures]] = {}
            for run in runs:
                by_network.setdefault(run.model, []).append(measure(run, workspace))
            print(f"\n{title}:\n\n{markdown(by_network)}", flush=True)


if __name__ == "__main__":
    main()
