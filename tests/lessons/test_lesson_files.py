"""The lessons that ship, and a teacher's own."""

import json

import pytest

from convscope import cli
from convscope.api.learning import open_lesson, run_lesson
from convscope.errors import InputError
from convscope.lessons import catalogue
from convscope.lessons.checking import find, gap_text
from convscope.workspace.runs import shipped_runs
from tests.interfaces.manual import ROOT, examples

(EXAMPLE,) = examples(ROOT / "docs" / "learn.md", "yaml")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(catalogue.TEACHERS_FOLDER, str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("name", catalogue.lesson_files())
def test_a_current_result_ships_with_each_lesson(name):
    lesson = catalogue.find_lesson(name)
    outcome = catalogue.shipped_outcome(lesson)
    assert outcome, f"run `python scripts/make_lesson_results.py {name}`"
    assert len(find(lesson.prediction, outcome).possible) < len(lesson.prediction.choices)
    for exhibit in lesson.figures:
        assert exhibit.show in outcome.figures
        assert not exhibit.gap or "interval" in gap_text(
            outcome.measure(exhibit.show), *exhibit.gap
        )
    named = [*(i for ids in outcome.runs.values() for i in ids), *(s.run for s in lesson.further)]
    assert set(filter(None, named)) <= shipped_runs().keys()
    assert len(lesson.experiment.arms) * lesson.experiment.seeds <= 12 or not lesson.trains


def test_the_lessons_are_small():
    assert sum(path.stat().st_size for path in catalogue.SHIPPED.iterdir()) < 1_500_000


def test_a_teacher_adds_the_manuals_lesson_and_its_result(folder, monkeypatch, capsys):
    (folder / "11-pooling.yaml").write_text(EXAMPLE, "utf-8")
    assert cli.run(["learn", "pooling", "--show"]) == 2
    assert "No result ships" in capsys.readouterr().err
    budget = ["--seeds", "1", "--epochs", "0.05"]
    out = ["--out", str(folder / "11-pooling.json"), "--json"]
    assert cli.run(["learn", "pooling", "--run", "--predict", "2", *budget, *out]) == 0
    own = json.loads(capsys.readouterr().out)
    assert (own["verdict"], own["result"]["shipped"]) == ("open", False)

    monkeypatch.setenv("CONVSCOPE_HOME", str(folder / "student"))
    student = open_lesson("pooling")
    assert student.shipped and student.finding.value == own["result"]["value"]
    (folder / "11-pooling.yaml").write_text(EXAMPLE.replace("question: ", "question: So "))
    assert open_lesson("pooling").outcome == student.outcome
    (folder / "11-pooling.yaml").write_text(EXAMPLE.replace("channels: 16", "channels: 24"))
    assert open_lesson("pooling").outcome is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "Line 1: This Convscope reads format 1"),
        ("show: accuracy", "show: acuracy", r"Line \d+: There is no figure .* mean `accuracy`"),
        ("below: 1}", "below: -5}", r"Line \d+: Every choice but the last"),
        ("epochs: 2", "epoch: 2", r"Line \d+: A recipe has no option `epoch`"),
        ("arm: max", "arm: most", r"Line \d+: There is no arm `most`"),
        ("minus: average", "minus: mean", r"Line \d+: There is no arm `mean`"),
        ("block: classifier}", "block: clasifier}", "The arm `average`: .*`classifier`"),
    ],
)
def test_a_fault_is_located_before_anything_trains(folder, workspace, old, new, message):
    assert old in EXAMPLE
    (folder / "own.yaml").write_text(EXAMPLE.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        run_lesson("own")
    assert all(run.shipped for run in workspace.runs.all())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("seed", "Did you mean `seeds`?"),
        ("seeds --predict 5", "choices 1 to 4"),
        ("seeds --epochs 1", "Add `--run`"),
        ("seeds --run --seeds 0", "`seeds` is not valid"),
        ("seeds --run --image cat.jpg", "takes no kernel or image"),
        ("latency --run --epochs 1", "trains nothing"),
        ("convolution --run --kernel 1 1 1 1 nan 1 1 1 1", "`kernel` is not valid"),
        ("--run", "Name a lesson"),
    ],
)
def test_bad_commands_get_one_message(arguments, message, capsys):
    assert cli.run(["learn", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_the_command_asks_before_it_tells(capsys):
    def printed(*arguments):
        assert cli.run(["learn", *arguments]) == 0
        return " ".join(capsys.readouterr().out.split())

    assert "residual-links" in printed()
    question = printed("residual-links")
    assert "3. More than 3 points better" in question and "Test accuracy" not in question
    answer = printed("residual-links", "--predict", "3")
    assert "The result that ships" in answer and "It came out otherwise." in answer
