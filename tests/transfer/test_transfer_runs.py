import itertools
import json

import pytest
import safetensors.torch
import timm
import torch

from convscope import cli
from convscope.architecture import gallery
from convscope.data.preprocessing import Preprocessing
from convscope.errors import InputError
from convscope.explain.features.history import RedundancyHistory
from convscope.jobs.kinds.train.job import TrainJob
from convscope.jobs.kinds.train.planning import ExtendRequest, plan_study
from convscope.jobs.protocol import File, Orders
from convscope.model import Blueprint
from convscope.recipe import Recipe, make_recipe
from convscope.workspace.run import BLUEPRINT, CHECKPOINT, START, UNTIL_FINISHED, WEIGHTS
from tests.data.pictures import class_files, write_zip

PARENT, PLAIN = "tiny-plain@cifar10", gallery.load("tiny-plain")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    files = class_files({"red": 50, "green": 50, "blue": 50}, (320, 240))
    return str(write_zip(tmp_path_factory.mktemp("photos") / "discs.zip", files))


@pytest.fixture
def plan(workspace, photos):
    def plan(source, preset="fast", data=photos, **options):
        source = (isinstance(source, str) and workspace.runs.find(source)) or source
        return plan_study(workspace, [source], data, make_recipe(preset, **options))[0]

    return plan


def carry_out(workspace, run, files, orders=Orders):
    """Runs the job in this process, and returns the run and its files as they end up."""
    blueprint = Blueprint.model_validate_json(files[BLUEPRINT])
    job = TrainJob(run, blueprint, workspace.data, 1, *map(files.get, UNTIL_FINISHED))
    for event in job.events(orders):
        if isinstance(event, File):
            files = {**files, event.name: event.content}
        else:
            run = run.model_copy(update=event.changes)
    return run, files


def changed(before, after):
    before, after = safetensors.torch.load(before), safetensors.torch.load(after)
    return {key for key in after if key not in before or not torch.equal(before[key], after[key])}


def head_keys(workspace):
    keys = safetensors.torch.load(workspace.runs.read(PARENT, WEIGHTS))
    return {key for key in keys if ".linear." in key}


def test_few_photos_get_more_steps_augmentation_and_a_small_size(plan):
    run, _ = plan(PLAIN)
    assert run.recipe.epochs * 105 >= 10_000 and run.recipe.zoom and run.input == (3, 64, 64)
    assert plan(PLAIN, run.recipe)[0].recipe == run.recipe


def test_what_the_user_chose_is_kept_even_if_it_is_the_default(plan):
    run, _ = plan(PLAIN, epochs=Recipe().epochs, size=96)
    assert (run.recipe.epochs, run.recipe.zoom, run.input) == (Recipe().epochs, 0, (3, 96, 96))
    assert plan(PLAIN, zoom=0)[0].recipe.zoom == 0
    assert plan("timm:resnet18", rate=0.5, batch=240)[0].recipe.departures.items() >= {
        ("rate", 0.5),
        ("batch", 240),
    }


def test_enough_data_gets_the_preset_as_it_is(plan):
    assert (
        plan(PLAIN, data="shapes")[0].recipe.changed(fixed=()).model_dump() == Recipe().model_dump()
    )


def test_a_library_network_is_fine_tuned_at_a_size_that_it_takes(plan):
    recipe = plan("timm:resnet18", data="shapes")[0].recipe
    assert (recipe.name, recipe.transfer, recipe.size) == ("fine-tune", "fine-tune", 64)
    transformer = plan("timm:vit_tiny_patch16_224", data="shapes")[0].recipe
    assert transformer.size == 224 and transformer.rate < recipe.rate
    assert plan("timm:resnet18", transfer="frozen")[0].recipe.name == "frozen"
    assert plan("timm:resnet18", "sgd")[0].recipe.optimiser == "sgd"


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        (PLAIN, {"preset": "frozen"}, "no trained weights"),
        ("timm:vit_tiny_patch16_224", {"size": 64}, "cannot take images of 64×64"),
        ("torchvision:squeezenet1_1", {"preset": "frozen"}, "does not end in one linear layer"),
    ],
)
def test_what_cannot_work_is_refused_before_it_is_queued(plan, source, options, reason):
    with pytest.raises(InputError, match=reason):
        plan(source, **options)


def test_frozen_features_train_only_a_new_head_from_one_pass(plan, workspace, monkeypatch):
    seen, batch = [], Preprocessing.batch
    monkeypatch.setattr(RedundancyHistory, "__call__", lambda *_: None)
    monkeypatch.setattr(
        Preprocessing,
        "batch",
        lambda self, images: seen.append(len(images)) or batch(self, images),
    )
    run, files = carry_out(workspace, *plan(PARENT, "frozen"))
    assert run.parent == PARENT and run.test_accuracy > 0.8
    assert changed(workspace.runs.read(PARENT, WEIGHTS), files[WEIGHTS]) == head_keys(workspace)
    assert sum(seen) == 150


@pytest.mark.parametrize("preset", ["frozen", "fine-tune"])
def test_a_stopped_transfer_resumes_to_the_same_weights(plan, workspace, preset):
    planned = plan(PARENT, preset, epochs=2, precision="float32")
    _, whole = carry_out(workspace, *planned)
    calls = itertools.count()
    stopped, files = carry_out(workspace, *planned, lambda: Orders(stop=next(calls) > 5))
    assert stopped.status == "stopped" and 0 < stopped.progress < 1
    assert changed(whole[WEIGHTS], carry_out(workspace, stopped, files)[1][WEIGHTS]) == set()


def test_it_can_be_stopped_while_features_are_computed(plan, workspace):
    run, files = carry_out(workspace, *plan(PARENT, "frozen"), lambda: Orders(stop=True))
    assert run.status == "stopped" and CHECKPOINT not in files


def test_a_feature_pass_that_outlasts_every_turn_still_ends(plan, workspace, monkeypatch):
    monkeypatch.setattr("convscope.tasks.classification.metrics.PIXELS_A_BATCH", 1)
    run, files = plan(PARENT, "frozen", epochs=0.3, precision="float32")
    _, whole = carry_out(workspace, run, files)
    for _ in range(20):  # nine batches of features and three steps, one a turn
        run, files = carry_out(workspace, run, files, lambda: Orders(stop=True))
        if run.status == "finished":
            break
    assert run.status == "finished" and changed(whole[WEIGHTS], files[WEIGHTS]) == set()


def test_an_extension_of_a_frozen_run_starts_from_its_head(plan, workspace):
    run, files = carry_out(workspace, *plan(PARENT, "frozen"))
    workspace.runs.add([(run, files)], owner=None)
    child, start = ExtendRequest(run, 0.01).plan(workspace)[0]
    child = child.model_copy(update={"recipe": make_recipe(child.recipe, rate=1e-9)})
    before, after = (
        safetensors.torch.load(f[WEIGHTS]) for f in (files, carry_out(workspace, child, start)[1])
    )
    torch.testing.assert_close(after, before, atol=1e-4, rtol=1e-4)


def test_the_head_is_kept_only_for_the_same_classes(plan, workspace):
    name = "tiny-plain@fashion-mini"
    weights = workspace.runs.read(name, WEIGHTS)
    assert changed(plan(name, data="fashion-mini")[1][START], weights) == set()
    run, files = plan(name)
    parent, child = safetensors.torch.load(weights), safetensors.torch.load(files[START])
    assert parent.keys() - child.keys() == head_keys(workspace) and run.input == (3, 28, 28)
    (first,) = (key for key in child if child[key].shape != parent[key].shape)
    torch.testing.assert_close(child[first].sum(1, keepdim=True), parent[first])


def test_the_command_line_fine_tunes_a_shipped_run(photos, capsys):
    arguments = ["train", "tiny-plain", "--data", photos, "--recipe", "fine-tune", "--epochs", "3"]
    assert cli.run([*arguments, "--json"]) == 0
    (run,) = json.loads(capsys.readouterr().out)
    assert run["parent"] == PARENT and run["test_accuracy"] > 0.8
    assert cli.run(["review", run["id"], "--json"]) == 0
    review = json.loads(capsys.readouterr().out)
    assert review["accuracy"] == run["test_accuracy"] and review["interval"][0] < 0.9
    assert [row["label"] for row in review["classes"]] == ["blue", "green", "red"]


def test_a_library_network_starts_from_its_published_weights(plan, workspace, monkeypatch):
    create, asked = timm.create_model, []

    def offline(name, pretrained, **options):
        asked.append(pretrained)
        return create(name, **options)

    monkeypatch.setattr(timm, "create_model", offline)
    run, _ = carry_out(workspace, *plan("timm:test_resnet", epochs=1, size=32))
    assert run.status == "finished" and asked.count(True) == 1
