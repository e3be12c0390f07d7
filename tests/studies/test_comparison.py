import csv
import io
import json
from xml.etree import ElementTree

import pytest
from scipy import stats

import convscope
from convscope.architecture import fit, gallery
from convscope.errors import InputError
from convscope.model import Blueprint
from convscope.recipe import make_recipe
from convscope.studies import variants
from convscope.studies.comparison import Entry, by_conditions, entries_of, verdict
from convscope.studies.costs import COSTS
from convscope.studies.difference import difference_text
from convscope.studies.published import PAPERS, published
from convscope.studies.report import comparison_file
from convscope.studies.statistics import difference, interval, pareto_front
from convscope.studies.tables import latex_table
from convscope.workspace import Status
from convscope.workspace.run import BLUEPRINT, HITS, WEIGHTS, new_id
from convscope.workspace.runs import shipped_runs

RESIDUAL = gallery.load("tiny-residual")
HOSTILE = r"=1+1 <script>alert(1)</script> $\frac$ 50% a_b"


def runs(name, /, accuracies, **changes):
    base = shipped_runs()[f"{name}@cifar10"]
    return [
        base.model_copy(update={"id": new_id(), "seed": seed, "test_accuracy": accuracy} | changes)
        for seed, accuracy in enumerate(accuracies)
    ]


def entries(*groups):
    return entries_of(by_conditions(run for group in groups for run in group))


def test_intervals_agree_with_scipy():
    a, b = [81.2, 82.0, 80.7], [79.1, 80.9, 78.2, 80.0]
    mean, margin = interval(a)
    assert (mean - margin, mean + margin) == pytest.approx(
        stats.ttest_1samp(a, 0).confidence_interval()
    )
    gap, margin = difference(a, b)
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (gap - margin, gap + margin) == pytest.approx(welch)
    assert interval([3.0]) == (3.0, None)


def test_the_pareto_front_keeps_what_nothing_beats():
    assert pareto_front([(3, 80), (1, 70), (2, 65), (3, 79), (5, 80), (9, 90)]) == [1, 0, 5]


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        ([0.82, 0.83, 0.825], [0.75, 0.76, 0.755], "better"),
        ([0.75, 0.76, 0.755], [0.82, 0.83, 0.825], "worse"),
        ([0.9788, 0.974, 0.977], [0.9792, 0.976, 0.978], "within noise"),
        ([0.9], [0.5, 0.51], "unknown"),
    ],
)
def test_verdicts(first, second, outcome):
    assert verdict(*entries(runs("tiny-se", first), runs("tiny-plain", second))).outcome == outcome


@pytest.mark.parametrize(
    "change",
    [
        {"fingerprint": "0123456789"},
        {"data": "other"},
        {"test_images": 4990},
        {"recipe": make_recipe(epochs=99)},
        {"recipe": make_recipe(seconds=5)},
        {"recipe": shipped_runs()["tiny-se@cifar10"].recipe.model_copy(update={"cutout": 0.5})},
        {"earlier": ("2 epochs",)},
    ],
    ids=str,
)
def test_runs_under_other_conditions_are_never_averaged(change):
    found = entries(runs("tiny-se", [0.8, 0.81]), runs("tiny-se", [0.5, 0.51], **change))
    assert [len(entry.runs) for entry in found] == [2, 2]
    assert verdict(*found).outcome == "not comparable"


def test_stored_hits_pair_the_images_and_settle_what_scores_alone_cannot(workspace):
    """Both miss the same 400 images, and one misses 40 more."""
    made = [*runs("tiny-se", [0.92] * 3), *runs("tiny-plain", [0.912] * 3)]
    hits = {run.id: ("1" * round(5000 * run.test_score)).ljust(5000, "0") for run in made}
    workspace.runs.add([(run, {HITS: json.dumps(hits[run.id]).encode()}) for run in made], None)

    def outcome():
        return verdict(*entries_of(by_conditions(made), workspace)).outcome

    assert outcome() == "better"
    workspace.runs.write(made[0].id, HITS, b'"0110')
    assert outcome() == "within noise"


def test_a_run_without_scores_is_left_out_and_refused_by_name(workspace):
    (lost,) = runs("tiny-se", [None], shipped=False)
    workspace.runs.add([(lost, {})], None)
    assert by_conditions([lost]) == {}
    with pytest.raises(InputError, match="has no scores"):
        convscope.compare([lost], workspace=workspace)


def test_a_repeated_seed_and_an_unfinished_run_do_not_count():
    (entry,) = entries(
        runs("tiny-se", [0.8]),
        runs("tiny-se", [0.8]),
        runs("tiny-se", [0, 0], status=Status.STOPPED),
    )
    assert entry.score_text == "80.0 % (one seed)"


def test_different_networks_of_one_name_stay_apart():
    found = entries(runs("tiny-se", [0.8], name="mine"), runs("tiny-plain", [0.7], name="mine"))
    assert len({entry.name for entry in found}) == 2


def test_names_stay_text_in_every_file(workspace):
    found = entries(runs("tiny-se", [0.8, 0.82], name=HOSTILE), runs("tiny-plain", [0.7, 0.71]))
    for entry in found:
        shipped = f"{entry.run.model}@cifar10"
        files = {name: workspace.runs.read(shipped, name) for name in (BLUEPRINT, WEIGHTS)}
        workspace.runs.add([(run, files) for run in entry.runs], None)

    def written(suffix):
        return comparison_file(workspace, found, COSTS["macs"], suffix).decode("utf-8-sig")

    row = next(csv.DictReader(io.StringIO(written(".csv"))))
    assert (row["network"], row["test_accuracy_percent"]) == ("'" + HOSTILE, "81.0")
    assert int(row["flops"]) == 2 * int(row["macs"])
    assert r"\$\textbackslash{}frac\$ 50\% a\_b} & 81.0 $\pm$ 12.7 & 2" in written(".tex")
    assert HOSTILE in ElementTree.fromstring(written(".svg")).itertext()
    report = written(".html")
    assert "&lt;script&gt;" in report and "<script" not in report and "://" not in report


def test_greek_letters_and_signs_are_written_as_pdflatex_needs_them(workspace):
    entry = Entry("\N{GREEK SMALL LETTER ALPHA} ≥ −1", "", (workspace.runs.all()[0],))
    assert r"$\alpha$ $\geq$ $-$1" in latex_table([entry], COSTS["macs"])


def test_the_report_shows_mistakes_where_the_data_is_at_hand(workspace, tmp_path):
    convscope.compare(
        ["tiny-plain@fashion-mini"], out=tmp_path / "report.html", workspace=workspace
    )
    assert (tmp_path / "report.html").read_text().count('alt="Its heatmap"') == 8


def test_variants_change_one_thing():
    made = convscope.make_variants("tiny-residual", ["swap:residual=pdconv@2,3", "control"])
    assert [net.name for net in made] == [
        "tiny-residual", "tiny-residual pdconv@2,3", "tiny-residual pdconv@2,3 control",
    ]  # fmt: skip
    _, swapped, control = made
    assert [layer.block for layer in swapped.layers[1:6]] == ["pdconv"] * 4 + ["residual"]
    assert {layer.block for layer in control.layers} == {"conv", "classifier"}
    assert fit(control).macs == pytest.approx(fit(swapped).macs, rel=0.04)
    lines = difference_text(Blueprint.of(RESIDUAL), Blueprint.of(swapped)).splitlines()
    assert [line[:1] for line in lines].count("+") == 4
    swept = variants.apply_rules(RESIDUAL, ["sweep:residual.attention=se"])
    assert swept[1].layers == gallery.load("tiny-se").layers
    assert [net.name[14:] for net in variants.ablated(RESIDUAL)] == [
        "without block2",
        "without block4",
    ]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("swap:inception=conv", "has no `inception`"),
        ("swap:residual=pdconv@9", "in stage 9"),
        ("sweep:residual.colour=1", "no option `colour`"),
        ("shrink", "is not a rule"),
    ],
)
def test_impossible_variants_are_refused(rule, expected):
    with pytest.raises(InputError, match=expected):
        variants.apply_rules(RESIDUAL, [rule])


def test_every_paper_is_quoted_with_its_source_and_unit():
    assert {row.paper for row in published()} == set(PAPERS)
    row = next(
        row for row in published() if (row.paper, row.model) == ("condensenext-v2", "CondenseNet")
    )
    assert (row.source, row.score, row.operations) == ("CondenseNeXtV2, Table 1", 94.69, 65_810_000)
    assert "MACs" in row.unit
