import subprocess
import sys
import time

import psutil
import pytest

import convscope
from convscope.architecture import Architecture, gallery
from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import ExtendRequest, plan_study
from convscope.jobs.scheduler.queue import Queue
from convscope.jobs.timing import known_latencies, measure_latency
from convscope.model import Blueprint
from convscope.recipe import make_recipe
from convscope.workspace import Status, Workspace
from convscope.workspace.run import CHECKPOINT, WEIGHTS

SMALL = Architecture.from_data({"layers": [{"block": "conv", "stride": 2}, "classifier"]})
ENDLESS = {"epochs": 10_000}


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def submit(queue, data, source=SMALL, seeds=(0,), **options):
    recipe = make_recipe(**{"epochs": 1, "precision": "float32"} | options)
    return queue.submit(plan_study(queue.workspace, [source], str(data), recipe, seeds))


def workers_of(process):
    return [
        p for p in process.children(recursive=True) if "convscope.jobs.workers.main" in p.cmdline()
    ]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    with Queue(Workspace(tmp_path_factory.mktemp("queue"))) as opened:
        yield opened


def test_a_study_trains_every_seed_and_records_how(queue, small_data):
    runs = queue.wait(submit(queue, small_data, seeds=(0, 1, 2)))
    assert [(run.status, run.seed) for run in runs] == [
        (Status.FINISHED, seed) for seed in range(3)
    ]
    run = runs[0]
    assert run.fingerprint == queue.workspace.data.load(small_data).fingerprint
    assert (run.test_images, run.setup.precision, run.input) == (240, "float32", (3, 32, 32))
    assert run.macs == convscope.summarise(SMALL, classes=6).macs
    assert queue.workspace.runs.curve(run.id)[-1].progress == 1
    model = convscope.load_model(run.id, workspace=queue.workspace)
    test = queue.workspace.data.load(small_data).splits["test"]
    right = model.logits(model.preprocessing.batch(test.images)).argmax(1).numpy() == test.labels
    assert right.mean() == pytest.approx(run.test_accuracy, abs=0.005)
    until(lambda: len(workers_of(psutil.Process())) == 1)


def test_a_stopped_run_resumes_to_the_result_of_an_unbroken_one(queue, small_data):
    store = queue.workspace.runs
    (run,) = submit(queue, small_data, epochs=40)
    until(lambda: store.get(run.id).progress > 0)
    Workspace(queue.workspace.folder).runs.stop(run.id)
    (stopped,) = queue.wait([run])
    assert stopped.status is Status.STOPPED and stopped.progress < 1
    resumed, whole = queue.wait([queue.resume(run.id), *submit(queue, small_data, epochs=40)])
    assert store.read(resumed.id, WEIGHTS) == store.read(whole.id, WEIGHTS)
    assert not store.path(run.id, CHECKPOINT).exists()
    with pytest.raises(InputError, match="finished, so it cannot be resumed"):
        queue.resume(run.id)


def test_extending_makes_a_child_and_leaves_the_parent(queue, small_data):
    store = queue.workspace.runs
    (parent,) = queue.wait(submit(queue, small_data, gallery.load("tiny-plain"), epochs=2))
    weights = store.read(parent.id, WEIGHTS)
    (child,) = queue.wait(queue.submit(ExtendRequest(parent, 3).plan(queue.workspace)))
    assert (child.parent, child.budget) == (parent.id, "2 epochs + 3 epochs")
    assert child.test_accuracy > parent.test_accuracy
    assert (store.get(parent.id), store.read(parent.id, WEIGHTS)) == (parent, weights)
    store.rename(child.id, " my <b>run</b> ")
    assert store.get(child.id).name == "my <b>run</b>"
    store.delete(parent.id)
    assert store.find(parent.id) is None and not store.path(parent.id).exists()
    assert convscope.load_model(child.id, workspace=queue.workspace).trained
    with pytest.raises(InputError, match="ships with Convscope"):
        store.delete("tiny-plain@cifar10")


def test_a_run_is_tested_at_its_test_size(queue, small_data):
    (run,) = queue.wait(submit(queue, small_data, test_size=40))
    assert run.input == convscope.load_model(run.id, workspace=queue.workspace).blueprint.shape
    assert run.macs == convscope.summarise(SMALL, input="3x40x40", classes=6).macs


def test_a_diverging_run_fails_with_advice_and_the_worker_goes_on(queue, small_data):
    (run,) = queue.wait(
        submit(queue, small_data, gallery.load("lenet5"), optimiser="sgd", rate=1e5)
    )
    assert run.status is Status.FAILED and "Lower the learning rate" in run.note
    assert queue.wait(submit(queue, small_data))[0].status is Status.FINISHED


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        (gallery.load("alexnet"), {}, "does not fit an input of 3×32×32. Layer"),
        (SMALL.replace(layers=["conv"]), {}, "Add a classifier"),
        (gallery.load("lenet5"), {"test_size": 40}, "cannot be tested at another"),
        (gallery.load("wrn-28-10"), {"size": 1024}, r"would need about [\d.]+ [GT]B"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_it_is_queued(
    workspace, small_data, source, options, expected
):
    before = workspace.runs.all()
    with pytest.raises(InputError, match=expected):
        convscope.train(source, small_data, **options)
    assert workspace.runs.all() == before


def test_a_killed_worker_leaves_an_interrupted_run_and_nothing_is_timed_meanwhile(
    queue, small_data
):
    store, blueprint = queue.workspace.runs, Blueprint.of(SMALL)
    (run,) = submit(queue, small_data, **ENDLESS)
    until(store.path(run.id, CHECKPOINT).exists)
    with pytest.raises(InputError, match="Timing needs idle cores"):
        measure_latency(queue.workspace, queue.local, blueprint)
    with pytest.raises(InputError, match="before deleting"):
        store.delete(run.id)
    for worker in workers_of(psutil.Process()):
        worker.kill()
    assert queue.wait([run])[0].status is Status.INTERRUPTED
    first_point, reached = store.curve(run.id)[0], store.get(run.id).progress
    queue.resume(run.id)
    until(lambda: store.get(run.id).progress > reached)
    assert store.curve(run.id)[0] == first_point
    store.stop(run.id)
    queue.wait([run])
    latency = measure_latency(queue.workspace, queue.local, blueprint)
    assert known_latencies(queue.workspace) == {blueprint.structure: latency}
    assert 0 < latency.onnx.low_ms <= latency.onnx.median_ms <= latency.onnx.high_ms
    assert list(latency.layers_ms) == ["conv1", "classifier1"]


def test_killing_the_owner_loses_nothing_and_two_processes_share_a_workspace(
    queue, small_data, monkeypatch
):
    store = queue.workspace.runs
    monkeypatch.setenv("CONVSCOPE_HOME", str(queue.workspace.folder))
    command = [sys.executable, "-m", "convscope", "train", "tiny-plain", "--data", small_data]
    with subprocess.Popen([*command, "--seconds", "9", "--seeds", "2"]) as owner:
        (first, second) = until(lambda: len(store.active()) == 2 and store.active())
        (ours,) = queue.wait(submit(queue, small_data))
        until(store.path(first.id, CHECKPOINT).exists)
        workers = workers_of(psutil.Process(owner.pid))
        owner.kill()
    until(lambda: all(map(is_gone, workers)))
    assert [store.get(run.id).status for run in (first, second)] == [Status.INTERRUPTED] * 2
    assert convscope.load_model(ours.id).trained
    first_point = store.curve(first.id)[0]
    (resumed,) = queue.wait([queue.resume(first.id)])
    assert resumed.status is Status.FINISHED and store.curve(first.id)[0] == first_point


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", tmp_path]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_interrupts_the_run_and_harms_no_other(small_disk, small_data):
    workspace = Workspace(small_disk / "home")
    store, ballast = workspace.runs, small_disk / "ballast"
    with Queue(workspace) as queue:
        (whole,) = queue.wait(submit(queue, small_data))
        (run,) = submit(queue, small_data, seconds=7)
        until(store.path(run.id, CHECKPOINT).exists)
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(30_000_000))
        (broken,) = queue.wait([run])
        assert broken.status is Status.INTERRUPTED and "Free space" in broken.note
        assert convscope.load_model(whole.id, workspace=Workspace(workspace.folder)).trained
        ballast.unlink()
        until(lambda: store.get(run.id).status is Status.INTERRUPTED)
        assert queue.wait([queue.resume(run.id)])[0].status is Status.FINISHED


def test_a_run_whose_files_are_gone_does_not_block_the_queue(queue, small_data):
    recipe = make_recipe(epochs=1)
    (lost, _), whole = plan_study(queue.workspace, [SMALL], str(small_data), recipe, (0, 1))
    first, second = queue.wait(queue.submit([(lost, {}), whole]))
    assert (first.status, second.status) == (Status.FAILED, Status.FINISHED)
    assert "blueprint.json" in first.note
