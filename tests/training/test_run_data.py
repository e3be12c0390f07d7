"""A run's data is its images, not their name."""

import shutil

import pytest

import convscope
from convscope import cli
from convscope.api.requests import CompressRequest, ExtendRequest, TrainRequest
from convscope.api.session import Session
from convscope.compress.options import make_compression
from convscope.errors import InputError
from convscope.jobs.protocol import Orders
from convscope.recipe import make_recipe
from convscope.workspace import Status
from tests.compress.making import add, work
from tests.data.pictures import class_files, write_folder
from tests.training.test_loop import SMALL

RECIPE = make_recipe(epochs=1, size=16, precision="float32")
PETS = {"cat": 20, "dog": 20, "fox": 20}


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "pets", class_files(PETS, (32, 32)))


def trained(workspace, data, orders=Orders):
    (planned,) = TrainRequest([SMALL], data, RECIPE).plan(workspace)
    return work(workspace, add(workspace, planned), orders)


def rename_a_class(folder):
    (folder / "cat").rename(folder / "tabby")


def replace_the_images(folder):
    write_folder(folder, class_files(PETS, (32, 24)))


def remove_a_class(folder):
    shutil.rmtree(folder / "fox")


@pytest.mark.parametrize(
    "change", [rename_a_class, replace_the_images, remove_a_class, shutil.rmtree]
)
def test_a_run_does_not_go_on_with_other_images_under_the_old_name(workspace, folder, change):
    finished = trained(workspace, folder)
    stopped = trained(workspace, folder, lambda: Orders(stop=True))
    change(folder)
    for use in (
        lambda: ExtendRequest(finished, 1).plan(workspace),
        lambda: CompressRequest(finished, make_compression()).plan(workspace),
        lambda: convscope.resume(stopped.id),
        lambda: convscope.review_run(finished),
    ):
        with pytest.raises(InputError, match=r"images.*`pets`"):
            use()
    assert workspace.runs.get(stopped.id).status is Status.STOPPED


def test_the_same_images_are_found_under_a_new_name(workspace, folder):
    finished = trained(workspace, folder)
    stopped = trained(workspace, folder, lambda: Orders(stop=True))
    convscope.keep_data(folder, "renamed")
    replace_the_images(folder)
    (resumed,) = convscope.resume(stopped.id)
    assert (resumed.status, resumed.test_score) == (Status.FINISHED, finished.test_score)
    for request in (ExtendRequest(finished, 1), CompressRequest(finished, make_compression())):
        ((child, _),) = request.plan(workspace)
        assert (child.data_reference, child.fingerprint) == ("renamed", finished.fingerprint)


def test_images_that_change_while_a_run_waits_are_not_trained_on(workspace, folder):
    (planned,) = TrainRequest([SMALL], folder, RECIPE).plan(workspace)
    replace_the_images(folder)
    with pytest.raises(InputError, match="has changed since this run was planned"):
        work(workspace, add(workspace, planned))


def test_copies_of_training_images_are_not_scored_and_the_run_says_so(tmp_path, capsys):
    files = class_files(PETS, (32, 32))
    train = {f"train/{name}": image for name, image in files.items() if "-1" not in name}
    fresh = {f"test/{name}": image for name, image in files.items() if "-1" in name}
    copies = {f"test/{name}": image for name, image in files.items() if "-2." in name}
    leaky = write_folder(tmp_path / "leaky", train | fresh | copies)
    arguments = ["train", "tiny-plain", "--data", str(leaky), "--epochs", "0.2"]
    assert cli.run(arguments) == 0
    run = convscope.list_runs()[0]
    assert run.test_images == len(fresh)
    (warning,) = (warning for warning in run.data_warnings if "copies" in warning)
    assert warning in capsys.readouterr().err


def test_a_request_that_is_under_way_is_not_queued_again(workspace, folder):
    slow = TrainRequest([SMALL], folder, make_recipe(RECIPE, epochs=1000), (0, 1))
    with Session(workspace) as session:
        first = session.submit(slow)
        assert session.submit(slow) == first and len(workspace.runs.active()) == 2
        for run in first:
            workspace.runs.stop(run.id)
        session.wait(first)
        assert {run.id for run in session.submit(slow)}.isdisjoint(run.id for run in first)
