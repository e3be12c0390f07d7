"""What the engine lets a visitor do, whatever a page passes to it."""

import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from convscope.analysis.memory import inference_bytes, peak_bytes, training_bytes
from convscope.architecture import Architecture, gallery, to_yaml
from convscope.errors import InputError
from convscope.jobs.kinds.train.planning import plan_study
from convscope.jobs.scheduler import dispatcher
from convscope.jobs.scheduler.admission import memory_for
from convscope.jobs.scheduler.queue import Queue
from convscope.jobs.timing import LatencyJob, measure_latency, quiet_lock
from convscope.jobs.workers import watchdog
from convscope.jobs.workers.local import LocalWorkers
from convscope.model import Blueprint
from convscope.quota import Quota, bytes_in
from convscope.recipe import make_recipe
from convscope.sharing.access import Access
from convscope.sharing.visitor import Visitor
from convscope.workspace import Status, Workspace, networks
from convscope.workspace.database import DATABASE
from convscope.workspace.lookup import find_model, find_source
from convscope.workspace.policies import find_policy
from convscope.workspace.run import CHECKPOINT, WEIGHTS
from convscope.workspace.run_file import add_run_file, run_bytes
from tests.jobs.test_queue import SMALL, until

LATER = {"created": datetime.now(UTC)}  # so that an import is not taken for the run that ships


def visitor(home, name="ann", **limits):
    return Visitor(home, name, Quota(**limits))


def photos(count=12, side=16):
    def png(seed):
        pixels, file = np.random.default_rng(seed).integers(0, 255, (8, 8, 3), np.uint8), BytesIO()
        Image.fromarray(pixels).resize((side, side), Image.Resampling.NEAREST).save(file, "PNG")
        return file.getvalue()

    return {f"{'ab'[n % 2]}/{n}.png": png(n) for n in range(2 * count)}


def plan(workspace, seeds=(0,), source=SMALL, data="mine", **options):
    recipe = make_recipe(**{"epochs": 1, "precision": "float32"} | options)
    if data == "mine" and not workspace.data.kept():
        workspace.data.keep(photos(), "mine")
    return plan_study(workspace, [source], data, recipe, seeds)


def refusal(call):
    with pytest.raises(InputError) as raised:
        call()
    return str(raised.value)


def test_no_path_opens_anything_or_tells_whether_it_exists(home, small_data, tmp_path):
    ann, there, missing = visitor(home), tmp_path / "a.yaml", tmp_path / "b.yaml"
    there.write_text(to_yaml(SMALL))
    assert find_source(Workspace(home), there).architecture == SMALL
    paths = (there, str(there), str(missing), "~/a.yaml")
    (answer,) = {refusal(lambda path=path: find_source(ann, path)) for path in paths}
    assert "Upload" in answer
    (policy := tmp_path / "policy.json").write_text("{}")
    for path in (policy, str(policy), str(tmp_path / "none.json")):
        assert "There is no policy" in refusal(lambda path=path: find_policy(ann, path))
    store = ann.data
    for path in (small_data, str(small_data), "/nowhere", ".", "~", str(home)):
        for use in (store.resolve, store.load, store.outline, store.counts, store.path_of):
            assert "opens none of its own files" in refusal(lambda use=use, path=path: use(path))
        assert not store.is_at_hand(str(path))
    assert "opens none" in refusal(lambda: store.keep(small_data))
    assert "opens none" in refusal(lambda: plan(ann, data=str(small_data)))


def test_visitors_and_the_teacher_see_nothing_of_each_other(home):
    teacher, ann, bob = Workspace(home), visitor(home), visitor(home, "bob")
    shipped = teacher.runs.get("tiny-se@cifar10")
    for owner in (teacher, ann):
        networks.save(owner, SMALL.replace(name="secret"))
        owner.data.keep(photos(), "secret")
        run = add_run_file(owner, BytesIO(run_bytes(owner, shipped.model_copy(update=LATER))), "a")
        assert owner.runs.find(run.id) and not run.shipped
        for use in (bob.runs.get, bob.runs.delete, bob.runs.stop, lambda id: find_model(bob, id)):
            assert "There is no" in refusal(lambda use=use, run=run: use(run.id))
        around = f"../../ann/runs/{run.id}"
        assert "There is no" in refusal(lambda around=around: bob.runs.read(around, WEIGHTS))
    for use in (bob.data.load, bob.data.delete, lambda name: find_source(bob, name)):
        assert "`secret`?" not in refusal(lambda use=use: use("secret"))
    assert bob.data.kept() == [] and all(run.shipped for run in bob.runs.all())


def test_built_in_data_is_prepared_once_and_costs_no_quota(home):
    ann, bob = visitor(home), visitor(home, "bob")
    before = bytes_in(ann.folder)
    assert ann.data.load("fashion-mini") is bob.data.load("fashion-mini")
    assert bytes_in(ann.folder) == before and ann.data.needs_download("mnist")
    (home / "data" / "mnist").mkdir()
    assert not bob.data.needs_download("mnist")


def test_a_shared_server_has_no_default_workspace_and_names_no_folder(home, monkeypatch):
    monkeypatch.setattr(Workspace, "has_default", False)
    with pytest.raises(RuntimeError, match="no default workspace"):
        Workspace()
    ann = visitor(home)
    assert ann.shown(f"No file '{ann.folder}/runs/r1/a.json'.") == "No file '…/a.json'."
    assert not ann.machine_is_busy()


def test_what_would_pass_the_disk_quota_is_refused_and_leaves_nothing(home):
    ann = visitor(home, disk_gb=0.0004)
    before = bytes_in(ann.folder)
    residual = run_bytes(ann, ann.runs.get("tiny-residual@cifar10").model_copy(update=LATER))
    for store in (
        lambda: ann.data.keep(photos(side=200)),
        lambda: ann.data.album.add("a", "a.png", bytes(500_000)),
        lambda: add_run_file(ann, BytesIO(residual), "a"),
        lambda: ann.runs.write("r1", CHECKPOINT, bytes(500_000)),
    ):
        assert "your quota is 400 kB" in refusal(store)
        assert bytes_in(ann.folder) == before
    assert ann.data.keep(photos(), "small") == "small"


def test_what_would_pass_the_memory_quota_is_refused_before_it_is_made(home):
    ann, inner, outer = visitor(home, memory_gb=0.02), BytesIO(), BytesIO()
    np.savez_compressed(inner, images=np.zeros(30_000_000, np.uint8))
    with zipfile.ZipFile(outer, "w") as archive:
        archive.writestr("train.npz", inner.getvalue())
    huge = Architecture.from_data({"input": [3, 4096, 4096], "layers": ["conv", "classifier"]})
    for make in (
        lambda: ann.data.keep({"a.zip": outer.getvalue()}),
        lambda: find_model(ann, huge, allow_untrained=True),
        lambda: find_model(ann, "timm:resnet18"),
    ):
        assert "your quota is 20 MB" in refusal(make)
    bob = visitor(home, "bob", disk_gb=0.05)
    for _ in range(2):
        bob.require_download("timm:resnet18")
    assert "for library networks" in refusal(lambda: bob.require_download("timm:resnet10t"))


@pytest.mark.parametrize("name", ["torchvision:vgg16", "torchvision:vit_b_16"])
def test_the_default_quota_has_room_to_explain_a_large_library_network(home, name):
    ann = visitor(home)
    ann.require_download(name)
    blueprint = Blueprint.of(name)
    assert peak_bytes(blueprint) < inference_bytes(blueprint) < ann.memory_limit
    assert training_bytes(blueprint, 1) > ann.memory_limit


def test_a_run_file_is_refused_by_what_it_would_take_unpacked(home):
    ann = visitor(home, memory_gb=0.1)
    shipped = ann.runs.get("tiny-plain@cifar10").model_copy(update=LATER)
    for method, expected in (
        (zipfile.ZIP_DEFLATED, "quota is 100 MB"),
        (zipfile.ZIP_LZMA, "again"),
    ):
        file = BytesIO(run_bytes(ann, shipped))
        with zipfile.ZipFile(file, "a", method) as archive:
            archive.writestr("notes.json", b"[" + b"[]," * 1_000_000 + b"0]")
        assert expected in refusal(lambda file=file: add_run_file(ann, file, "a"))


def test_a_worker_that_passes_the_memory_quota_is_ended(monkeypatch):
    monkeypatch.setattr(watchdog, "OWN_BYTES", 0)
    workers = LocalWorkers(Quota(memory_gb=0.02))
    job = LatencyJob(Blueprint.of(SMALL), False)
    assert "more memory than your quota of 20 MB" in refusal(lambda: workers.files_from(job))


def test_memory_is_estimated_with_the_batch_that_is_used(home):
    ann = visitor(home)
    runs = [plan(ann, batch=batch)[0] for batch in (100, 8000)]
    ann.runs.add(runs, None)
    assert memory_for(ann, runs[0][0]) == memory_for(ann, runs[1][0]) > 0


@pytest.fixture(scope="module")
def one_worker():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatcher, "MOST_AT_ONCE", 1)
        shared = dispatcher.Dispatcher(quota=Quota())
        yield shared
        shared.close()


def test_runs_past_the_quota_are_refused_as_a_whole(home, one_worker):
    ann = visitor(home, runs=2, minutes=1, memory_gb=0.05)
    queue, large = Queue(ann, sharing=one_worker), gallery.load("tiny-residual")
    for planned, expected in (
        (plan(ann, seeds=range(3)), "3 more would pass your quota of 2"),
        (plan(ann) + plan(ann, seconds=61), "may take 1 min"),
        (plan(ann, threads=one_worker.fair_share + 1), "most threads"),
        (plan(ann, source=large, size=256), "your quota is 50 MB"),
    ):
        assert expected in refusal(lambda planned=planned: queue.submit(planned))
    assert all(run.shipped for run in ann.runs.all())


def test_visitors_take_turns_and_see_their_place_and_nobody_times_meanwhile(home, one_worker):
    ann, bob, cat = (Queue(visitor(home, name), sharing=one_worker) for name in ("a", "b", "c"))
    (long,) = ann.submit(plan(ann.workspace, epochs=10_000))
    until(lambda: ann.workspace.runs.get(long.id).status is Status.RUNNING)
    waiting = {}
    for queue, count, place in ((ann, 2, 1), (bob, 2, 1), (cat, 1, 2)):
        waiting[queue] = queue.submit(plan(queue.workspace, seeds=range(count)))
        first = waiting[queue][0].id
        until(lambda q=queue, id=first, n=place: f"Place {n} " in q.workspace.runs.get(id).note)
    until(lambda: ann.workspace.runs.get(waiting[ann][0].id).note == "Place 3 in the queue.")
    for other in (bob.workspace, Workspace(home)):
        timing = refusal(lambda other=other: measure_latency(other, bob.local, Blueprint.of(SMALL)))
        assert "idle cores" in timing
    ann.workspace.runs.stop(long.id)
    ended = sorted(
        (queue.workspace.runs.path(run.id, WEIGHTS).stat().st_mtime_ns, queue.workspace.folder.name)
        for queue, runs in waiting.items()
        for run in queue.wait(runs)
        if (run.status, run.note) == (Status.FINISHED, "")
    )
    assert "".join(name for _, name in ended) == "bcaba"


def test_one_visitors_damaged_files_hold_up_nobody_else(home, one_worker):
    ann, bob, cat = (Queue(visitor(home, name), sharing=one_worker) for name in "abc")
    plans = [plan(queue.workspace) for queue in (ann, bob, cat)]
    with quiet_lock(ann.workspace):  # nothing starts until the harm is done
        (broken,) = ann.submit(plans[0])
        bob.submit(plans[1])
        (labels,) = ann.workspace.folder.rglob("train-labels.npy")
        (labels.parent / "empty").touch()
        (labels.parent / "empty").replace(labels)
        (labels.parent / "outline.json").touch()  # or the server would use the set that it has open
        with closing(sqlite3.connect(bob.workspace.folder / DATABASE)) as connection:
            connection.execute("PRAGMA user_version = 99")
    assert cat.wait(cat.submit(plans[2]))[0].status is Status.FINISHED
    (broken,) = ann.wait([broken])
    assert broken.status is Status.FAILED and "`mine` is damaged" in broken.note
    until(lambda: not Workspace(home).machine_is_busy())


def test_a_damaged_visitor_database_stops_no_command(home, command):
    access = Access(home)
    ids = [access.visitor_id(access.sign_in(access.code)) for _ in range(2)]
    for visitor_id in ids:
        networks.save(visitor(home, visitor_id), SMALL.replace(name="mine"))
        database = home / "visitors" / visitor_id / DATABASE
        database.write_bytes(database.read_bytes()[:5000])
    assert len(command("visitors")) == 2 and not Workspace(home).machine_is_busy()
    assert len(command("visitors", "--delete", ids[0])) == 1
    assert find_source(visitor(home, ids[1]), "mine").architecture == SMALL.replace(name="mine")


def test_a_run_whose_turn_is_over_is_stopped_and_can_go_on(home, one_worker):
    queue = Queue(visitor(home, minutes=1 / 60), sharing=one_worker)
    (first,) = queue.wait(queue.submit(plan(queue.workspace, epochs=10_000)))
    assert first.status is Status.STOPPED and "had its turn of 1 s" in first.note
    (second,) = queue.wait([queue.resume(first.id)])
    assert second.status is Status.STOPPED and second.progress > first.progress
