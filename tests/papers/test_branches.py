import runpy

import pytest
import torch

import convscope
from convscope.architecture import Architecture, fit, gallery
from convscope.architecture.branches import keep_branches, proper_subsets, separable_branches
from convscope.studies.comparison import by_conditions, entries_of
from convscope.tasks.classification.metrics import logits_on, score


def network(*layers):
    return Architecture.from_data({"input": [1, 8, 8], "layers": list(layers)})


def head(name, source="stem"):
    return {"block": "classifier", "from": source, "id": name}


def total(*sources, name="total"):
    return {"block": "add", "from": list(sources), "id": name}


STEM = {"block": "conv", "channels": 10, "id": "stem"}


@pytest.mark.parametrize(
    ("layers", "ends"),
    [
        ([head("a"), head("b"), total("b", "a")], ("a", "b")),
        ([*map(head, "abc"), total("a", "b", name="ab"), total("ab", "c")], ("a", "b", "c")),
        ([head("a"), head("b", "a"), total("a", "b")], ()),
        ([head("a"), total("a", "a")], ()),
        ([{"block": "conv", "channels": 10, "id": "a"}, total("stem", "a")], ()),
        ([head("a")], ()),
    ],
)  # fmt: skip
def test_branches_are_found_by_structure(layers, ends):
    assert separable_branches(network(STEM, *layers)) == ends


def test_a_shared_stem_is_paid_for_once():
    net = network(STEM, head("a"), head("b"), head("c"), total("a", "b", "c"))
    assert [fit(keep_branches(net, ends)).macs for ends in ("a", "ac")] == [5760 + 100, 5760 + 200]


def test_many_branches_make_few_models():
    names = [f"y{number}" for number in range(12)]
    assert len(proper_subsets(network(STEM, *map(head, names), total(*names)))) == 12 + 10


def test_the_branches_of_poss_cnn_share_nothing():
    net = gallery.load("poss-cnn")
    alone = [fit(keep_branches(net, [end])) for end in separable_branches(net)]
    assert [part.steps[0].shape[0] for part in alone] == [16, 32, 64]
    assert sum(part.macs for part in alone) == fit(net).macs


def test_one_training_yields_seven_models(command, refusal, workspace, small_data, tmp_path):
    options = ("--epochs", 0.5, "--set", "size=16", "--set", "threads=1")
    listed = command("train", "poss-cnn", "--data", small_data, *options)
    whole, *parts = runs = [workspace.runs.get(run["id"]) for run in listed]
    assert {run.id for run in parts} == {
        f"{whole.id}-{ends}" for ends in ("1", "2", "3", "1-2", "1-3", "2-3")
    }
    assert all(run.parent == whole.id and run.status == "finished" for run in parts)
    groups = by_conditions(runs)
    assert len(groups) == 1 and len(entries_of(groups)) == 7

    splits, logits = workspace.data.load(small_data).splits, {}
    for run in runs:
        model = convscope.load_model(run.id)
        assert run.params == sum(parameter.numel() for parameter in model.module.parameters())
        for name, recorded in (("val", run.val_accuracy), ("test", run.test_accuracy)):
            logits[run.name] = logits_on(model.module, splits[name], model.preprocessing)
            assert score(logits[run.name], splits[name]).value == pytest.approx(recorded)
    assert len({run.test_accuracy for run in runs}) > 2
    summed = sum(logits[f"poss-cnn y{number}"] for number in (1, 2, 3))
    torch.testing.assert_close(summed, logits["poss-cnn"])

    second = f"{whole.id}-2"
    heatmap = tmp_path / "heatmap.png"
    assert command("explain", second, "assets/photos/cat.jpg", "--out", heatmap)["predictions"]
    command("export", second, "--format", "python", "--out", tmp_path / "branch.py")
    exported = runpy.run_path(tmp_path / "branch.py")["build"]()
    assert all(name.startswith("y2") for name, _ in exported.named_parameters())

    limit = workspace.runs.get(f"{whole.id}-1-2").macs
    best = command("best", whole.id, "--macs", limit)
    assert sorted(best["within"]) == ["poss-cnn y1", "poss-cnn y1+y2", "poss-cnn y2"]
    assert best["val_accuracy"] == max(run.val_accuracy for run in runs if run.macs <= limit)
    assert "The cheapest, `poss-cnn y1`, needs" in refusal("best", "--params", "1k")
