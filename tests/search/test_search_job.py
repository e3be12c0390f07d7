import json
import pickle
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import convscope
from convscope import Architecture, InputError, cli
from convscope.architecture import fit, gallery
from convscope.data.dataset import DataSet
from convscope.jobs.kinds.search.job import make_job
from convscope.jobs.kinds.search.planning import SearchRequest
from convscope.jobs.protocol import Failure, File, Orders, Update, guarded
from convscope.recipe import make_recipe
from convscope.search.networks.record import RECORD, Record, State
from convscope.studies.searches import Search, TrialRequest, example, read_options
from convscope.workspace.run import CHECKPOINT

TOY = Architecture.from_data({
    "name": "toy",
    "layers": [
        {"block": "conv", "channels": 8, "stride": 2, "id": "a"},
        {"block": "conv", "channels": 16, "stride": 2, "id": "b"},
        "classifier",
    ],
})  # fmt: skip
MARKS = ["a.channels=4,8,12", "b.kernel=1,3"]
RECIPE = make_recipe(precision="float32", size=16, epochs=1)


@pytest.fixture
def job(workspace, small_data):
    def make(marks=MARKS, net=TOY, recipe=RECIPE, **options):
        chosen = read_options(**{"epochs": 0.5} | options)
        run, _ = SearchRequest(net, str(small_data), recipe, chosen, marks=marks).plan(workspace)[0]
        run = run.model_copy(update={"fingerprint": ""})  # so that a test may change its data
        return make_job(workspace, run, workspace.data.load(run.data_reference), 1)

    return make


def work(job, stop_at=None):
    """Runs a job as a worker elsewhere would. Returns its record, its files and its last event."""
    asked = count()
    events = list(
        guarded(
            pickle.loads(pickle.dumps(job)),
            lambda: Orders(stop=stop_at is not None and next(asked) >= stop_at),
        )
    )
    files = {event.name: event.content for event in events if isinstance(event, File)}
    return Record.read(files.get(RECORD)), files, events[-1]


def results(record):
    return [(trial.picks, trial.state, trial.accuracy, trial.looks) for trial in record.trials]


@pytest.mark.parametrize("method", ["greedy", "bayesian", "grid"])
def test_a_stopped_search_resumes_within_its_trial_and_ends_as_an_unbroken_one(job, method):
    whole, _, last = work(first := job(method=method, trials=4))
    assert last.changes["status"] == "finished" and len(whole.trained) == 4
    assert last.changes["val_accuracy"] == whole.best.accuracy
    part, files, last = work(first, stop_at=15)
    assert last == Update({"status": "stopped", "note": ""})
    assert (len(part.trials), part.paused.number) == (1, 2)
    run = first.run.model_copy(update={"fingerprint": first.data.fingerprint})
    rest, _, _ = work(replace(first, run=run, record=files[RECORD], checkpoint=files[CHECKPOINT]))
    assert results(rest) == results(whole) and rest.trials[0] == part.trials[0]


def test_the_test_split_changes_nothing_and_the_validation_split_does(job):
    honest = job(trials=2)

    def with_spoilt(name):
        split, splits = honest.data.splits[name], dict(honest.data.splits)
        splits[name] = replace(split, images=np.zeros_like(split.images))
        return results(work(replace(honest, data=DataSet(honest.data.outline, splits)))[0])

    assert with_spoilt("test") == results(work(honest)[0]) != with_spoilt("val")


def test_candidates_that_are_too_dear_or_do_not_fit_never_train_and_twins_train_once(job):
    marks = ["a.channels=6,8,64", "b.groups=1,4", "b.block=conv,pdconv"]
    record, _, _ = work(job(marks, method="grid", max_params=2000, epochs=0.1))
    reasons = " ".join(trial.reason for trial in record.in_state(State.REJECTED))
    assert "parameters is over the limit of 2 k" in reasons and "4 groups must divide" in reasons
    assert all(trial.seconds == 0 for trial in record.in_state(State.REJECTED))
    assert all(trial.params <= 2000 for trial in record.trained)
    assert len({trial.structure for trial in record.trained}) == len(record.trained) == 5
    assert record.ending == "The grid is complete."


def test_poor_trials_stop_early_unless_that_is_switched_off(job):
    marks = ["b.activation=relu,silu,gelu,elu,tanh,sigmoid,softplus"]
    record, _, _ = work(job(marks, method="grid"))
    patient, _, _ = work(job(marks, method="grid", early_stopping=False))
    stopped = record.in_state(State.STOPPED)
    assert stopped and all(t.accuracy is None and "Behind its peers" in t.reason for t in stopped)
    assert len(patient.in_state(State.FINISHED)) == 7
    assert all(patient.trials[t.number - 1].accuracy < patient.best.accuracy for t in stopped)


def test_a_budget_of_time_ends_the_search_once_there_is_a_result(job):
    record, _, _ = work(job(seconds=0.001))
    assert len(record.trials) == 1 and record.ending == "The budget of time is spent."


def test_a_search_fails_with_the_reason_if_no_trial_finishes(job):
    wild = make_recipe(RECIPE, optimiser="sgd", rate=1e6)
    _, _, last = work(job(recipe=wild, trials=2))
    assert isinstance(last, Failure) and "Trial 1: Training diverged" in last.message
    record, _, last = work(job(max_latency=1e-4, method="grid"))
    assert not record.trained and "ms is over the limit" in last.message


def test_greedy_scores_each_branch_of_a_real_network(job):
    marks = ["y1_conv1.kernel=1,3", "y2_conv1.kernel=1,3"]
    record, _, _ = work(job(marks, gallery.load("poss-cnn"), method="greedy", epochs=0.1))
    assert record.chosen and [trial.picks for trial in record.trials[:2]] == [(1, 1), (0, 0)]
    for trial in record.trials:
        assert sum(branch.macs for branch in trial.branches.values()) == trial.macs


def test_a_detector_is_searched_by_its_map50_and_confirmed_as_a_detector(workspace):
    chosen, recipe = read_options(method="grid", epochs=0.2), make_recipe(RECIPE, size=64)
    marks, net = ["stage5.block=c2f,pdc2f"], gallery.load("tiny-pdnet")
    run, _ = SearchRequest(net, "shapes", recipe, chosen, marks=marks).plan(workspace)[0]
    run = run.model_copy(update={"fingerprint": ""})
    data = workspace.data.load(run.data_reference)
    few = DataSet(data.outline, data.splits | {"val": data.splits["val"].sample(30)})
    record, _, last = work(make_job(workspace, run, few, 1))
    assert len({trial.macs for trial in record.in_state(State.FINISHED)}) == 2
    assert last.changes["val_map50"] == record.best.accuracy > 0
    search = Search(run, record)
    assert search.rows([search.best])[0]["Validation mAP50 (%)"] == 100 * record.best.accuracy
    ((again, _),) = TrialRequest(search, None, 1).plan(workspace)
    assert (again.task, again.data, again.macs) == ("detection", "shapes-boxes", search.best.macs)


def test_the_commands_search_export_and_confirm(workspace, small_data, tmp_path, capsys):
    def run(*arguments):
        assert cli.run([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    (toy := tmp_path / "toy.yaml").write_text(convscope.to_yaml(TOY))
    found = run(
        "search", toy, "--data", small_data, "--trials", 3, "--max-macs", "150k",
        "--max-latency", "500", "--set", "epochs=0.5",
    )  # fmt: skip
    best = found["trials"][found["best"] - 1]
    assert found["status"] == "finished" and best["macs"] <= 150_000
    assert [search["id"] for search in run("trials")] == [found["id"], "example"]
    run("trials", found["id"], "--out", tmp_path / "best.yaml")
    assert run("summary", tmp_path / "best.yaml")["macs"] == best["macs"]
    (trained,) = run("train-trial", found["id"], "--seeds", 1)
    assert (trained["seed"], trained["macs"], trained["recipe"]["epochs"]) == (1, best["macs"], 0.5)
    assert [r.id for r in workspace.runs.finished() if not r.shipped] == [trained["id"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("search tiny-plain --max-macs 1k", "The smallest needs"),
        ("search tiny-plain --max-macs lots", "such as 250k"),
        ("search tiny-plain --space hidden", "Nothing in `tiny-plain` is marked"),
        ("search tiny-plain --space kernels widths --method grid", "past the limit of 100,000"),
        ("search tiny-plain --trials 0", "`trials` is not valid"),
        ("search tiny-plain --fill", "only to a limit on MACs"),
        ("search torchvision:resnet18", "no blocks to mark"),
        ("search tiny-yolo", "a detector needs boxes"),
        ("trials tiny-plain@cifar10", "There is no search"),
        ("train-trial example --trial 999", "no trial 999"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_no_run(workspace, capsys, arguments, message):
    assert cli.run(arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert len(convscope.list_searches()) == 1


def test_the_example_is_consistent_with_today_s_networks():
    search = example()
    assert len(search.front()) > 1
    for trial in search.record.trained:
        assert fit(search.settings.space.candidate(trial.picks)).macs == trial.macs
        assert fit(search.network(trial.number)).macs == trial.macs


def test_a_record_from_a_newer_version_is_refused():
    with pytest.raises(InputError, match="newer Convscope"):
        Record.read(b'{"format": 2}')
