import pytest

from convscope.errors import InputError
from convscope.studies.arms import StudyRequest, arm_results
from convscope.studies.comparison import by_conditions, entries_of
from convscope.studies.ready_made import find_study, shipped_study, study_names
from convscope.workspace import Status
from tests.interfaces.manual import ROOT, examples

OWN = """
title: Smoothing
recipe: sgd
options: {seconds: 100, size: 8, threads: 1}
seeds: 5
network: tiny-plain
arms:
  - {name: plain, quoted: 91.5}
  - {name: smoother, options: {smoothing: 0.3}}
"""


def written(tmp_path, text):
    (tmp_path / "study.yaml").write_text(text, "utf-8")
    return tmp_path / "study.yaml"


@pytest.mark.parametrize("name", study_names())
def test_every_study_plans_distinct_arms_that_compare(workspace, name):
    study = shipped_study(name)
    assert study.paper and study.about.endswith(".") and any(arm.quoted for arm in study.arms)
    runs = [run for run, _ in StudyRequest(study).plan(workspace)]
    names = [arm.name for arm in study.arms]
    assert [run.name for run in runs] == names * study.seeds
    assert len({run.study for run in runs}) == 1
    scored = {"status": Status.FINISHED, "test_accuracy": 0.5, "test_map50": 0.5}
    groups = by_conditions(run.model_copy(update=scored) for run in runs)
    assert len(groups) == 1
    assert [(e.name, len(e.runs)) for e in entries_of(groups)] == [(n, study.seeds) for n in names]


def test_detectors_are_measured_as_the_paper_measures_them(workspace):
    scores = {"status": Status.FINISHED, "test_map50": 0.9, "test_map50_95": 0.6}
    (run, _), *_ = StudyRequest(shipped_study("pdnet-table4"), seeds=[0]).plan(workspace)
    (result,) = arm_results([run.model_copy(update=scores)])
    assert (result.measure, result.entry.accuracy[0]) == ("test mAP50:95", 60)


def test_the_example_in_the_docs_makes_its_edits(tmp_path):
    study = find_study(written(tmp_path, examples(ROOT / "docs" / "studies.md", "yaml")[0]))
    cut, split = (study.network_of(arm).layers[1:4] for arm in study.arms[1:3])
    assert [dict(layer.options)["residual"] for layer in cut] == [False] * 3
    assert [layer.block for layer in split] == ["resfri", "split-resfri", "split-resfri"]
    assert dict(split[2].options) == {"channels": 128, "stride": 2, "passages": "concat"}


def test_a_study_is_listed_run_and_shown_again(command, refusal, workspace, small_data, tmp_path):
    assert [study["name"] for study in command("study")] == study_names()
    path = written(tmp_path, OWN)
    assert "has finished" in refusal("study", path, "--results")
    assert "differ in `smoothing`" in refusal("study", path, "--set", "smoothing=0")
    first, second = rows = command(
        "study", path, "--data", small_data, "--epochs", 0.2, "--seeds", 2
    )
    assert [(row["arm"], row["quoted"], row["seeds"]) for row in rows] == [
        ("plain", "91.5", 2), ("smoother", "", 2),
    ]  # fmt: skip
    runs = [workspace.runs.get(run_id) for run_id in second["runs"]]
    assert [(r.recipe.smoothing, r.budget) for r in runs] == [(0.3, "0.2 epochs")] * 2
    assert second["mean_percent"] == pytest.approx(50 * sum(run.test_accuracy for run in runs))
    assert first["against_first"] == ""
    assert second["against_first"] in ("better", "worse", "within noise")
    assert command("study", path, "--results") == rows


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("title:", "format: 2\ntitle:", "Line 2: .* reads format 1, not `2`"),
        ("smoothing: 0.3", "epochs: 3", "Line 9: All arms share one budget"),
        ("smoothing: 0.3", "smothing: 1", "Line 9: In the arm `smoother`: .* mean `smoothing`"),
        ("name: smoother", "name: plain", "Line 9: .*same name"),
        ("network: tiny-plain", "", "Line 8: .*`network` is missing"),
        ("quoted: 91.5", "edits: [{block: se, set: {reduction: 2}}]", "`tiny-plain` has no `se`"),
        ("quoted: 91.5", "edits: [{layers: [blok1], swap: se}]", "Did you mean `block1`"),
        ("quoted: 91.5", "edits: [{swap: se}]", "by `block` or by `layers`"),
        ("quoted: 91.5", "edits: [{block: conv, set: {prune: 1}}]", "has no option `prune`"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, old, new, reason):
    with pytest.raises(InputError, match=reason):
        find_study(written(tmp_path, OWN.replace(old, new)))


def test_a_misspelt_name_gets_a_suggestion(refusal):
    assert "Did you mean `google2net-table7`" in refusal("study", "google2net")
