import json
import subprocess
import sys

import numpy as np
import pytest

from convscope.data.importers.opening import state_of
from convscope.data.objects import CROWD, FLAG, SCORED
from convscope.data.reading import Choices
from convscope.data.store import DataStore, _digest
from convscope.errors import InputError
from convscope.quota import Quota
from convscope.sharing.visitor_data import VisitorData
from tests.data import published
from tests.data.exports import as_bytes, coco, images, imported, objects_in, photo
from tests.data.pictures import class_files, encoded, picture, write_folder

TRAIN = {f"train/{name}": image for name, image in class_files({"cat": 12, "dog": 12}).items()}
FRESH = {
    f"test/{label}/new{seed}.jpg": encoded(picture(100 + seed, kind))
    for kind, label in enumerate(("cat", "dog"))
    for seed in range(3)
}
COPIES = {f"test/cat/copy{n}.png": encoded(picture(n).resize((80, 60)), "PNG") for n in range(2)}


def kept(workspace, files):
    return workspace.data.load(workspace.data.keep(files, "pets"))


def stored_file(workspace, name):
    (path,) = workspace.data.folder.rglob(name)
    return path


def rewrite_report(workspace, **changes):
    """As version 0.2.0 wrote it."""
    path = stored_file(workspace, "outline.json")
    stored = json.loads(path.read_text())
    del stored["fingerprint"], stored["report"]["test_copies"]
    stored["report"] |= changes
    path.write_text(json.dumps(stored))


@pytest.mark.parametrize("report", [None, {}, {"duplicates": []}])
def test_copies_of_training_images_are_not_scored(workspace, report):
    fingerprint = kept(workspace, TRAIN | FRESH | COPIES).fingerprint
    if report is not None:
        rewrite_report(workspace, **report)
    data = workspace.data.load("pets")
    assert sorted(data.scored_test.names) == sorted(FRESH)
    assert np.array_equal(data.scored_test.images, data.splits["test"].images[data.scored_rows])
    assert (data.counts["test"], data.fingerprint) == (8, fingerprint)
    assert "2 of the 8 test images" in data.warnings[0]


def test_a_built_in_set_keeps_its_test_split(workspace):
    data = workspace.data.load("fashion-mini")
    assert data.scored_test is data.splits["test"] and data.warnings == ()


def test_a_revision_changes_what_it_is_told_to_and_leaves_the_original(workspace):
    data = kept(workspace, TRAIN | FRESH | COPIES)
    names = {split: list(part.names) for split, part in data.splits.items()}
    relabelled = {("test", names["test"].index("test/dog/new0.jpg")): "cat"}
    left_out = [("train", names["train"].index("train/cat/0-0.jpg")), ("test", data.scored_rows[0])]
    name = workspace.data.keep_revision(data, relabelled, left_out)
    revised = workspace.data.load(name)
    test = revised.splits["test"]
    assert name == "pets-revised" and revised.fingerprint != data.fingerprint
    assert list(test.names) == list(np.delete(names["test"], data.scored_rows[0]))
    assert test.labels[list(test.names).index("test/dog/new0.jpg")] == 0
    assert [test.names[row] for row in revised.test_copies] == ["test/cat/copy1.png"]
    for copy in revised.report.duplicates[0]:
        assert revised.splits[copy.split].names[copy.position] == copy.name
    assert workspace.data.find(data.fingerprint, data.classes) == "pets"
    assert workspace.data.find(revised.fingerprint, data.classes, "pets") == name
    assert workspace.data.find(data.fingerprint, ("dog", "tabby")) is None
    assert workspace.data.keep_revision(revised, {}, [("train", 0)]) == "pets-revised-2"


@pytest.mark.parametrize(
    ("relabelled", "left_out", "reason"),
    [
        ({}, [], "Nothing"),
        ({("test", 0): "cot"}, [], "Did you mean `cat`"),
        ({}, [("test", 6)], "no image 6"),
        ({}, [("test", row) for row in range(6)], "test split empty"),
    ],
)
def test_a_revision_that_cannot_be_made_keeps_nothing(workspace, relabelled, left_out, reason):
    with pytest.raises(InputError, match=reason):
        workspace.data.keep_revision(kept(workspace, TRAIN | FRESH), relabelled, left_out)
    assert workspace.data.kept() == ["pets"]


@pytest.mark.parametrize("name", ["train-labels.npy", "test-images.npy", "outline.json"])
@pytest.mark.parametrize("share", [None, 0, 0.3, 0.9])
def test_damage_names_a_kept_set_and_rebuilds_a_cached_one(workspace, tmp_path, name, share):
    def damage():
        path = stored_file(workspace, name)
        content = path.read_bytes()
        path.unlink()
        if share is not None:
            path.write_bytes(content[: int(share * len(content))])

    kept(workspace, TRAIN)
    damage()
    with pytest.raises(InputError, match="`pets` is damaged"):
        workspace.data.load("pets")
    workspace.data.delete("pets")
    folder = write_folder(tmp_path / "set", TRAIN)
    fingerprint = workspace.data.load(folder).fingerprint
    damage()
    assert workspace.data.load(folder).fingerprint == fingerprint


def test_a_test_split_of_nothing_but_copies_is_made_anew(workspace):
    data = kept(workspace, TRAIN | COPIES)
    assert "test" in data.report.made_splits and not data.test_copies


def test_crowds_of_an_old_set_are_crowds_and_keep_its_fingerprint(workspace):
    photos = [photo(seed) for seed in range(9)]
    document = coco(photos)
    document["annotations"][0]["iscrowd"] = 1
    new = imported(workspace, images(photos) | {"a.json": document})
    flags = objects_in(new, "img_0.jpg")[:, FLAG].tolist()
    for path in workspace.data.folder.rglob("*-objects.npy"):
        objects = np.load(path)
        objects[..., FLAG] = objects[..., FLAG] > 0
        path.unlink()
        np.save(path, objects)
    rewrite_report(workspace)
    old = workspace.data.load("mine")
    assert flags == objects_in(old, "img_0.jpg")[:, FLAG].tolist() == [CROWD, SCORED]
    assert old.fingerprint == new.fingerprint


@pytest.mark.parametrize("was_misread", [False, True])
def test_runs_on_a_path_still_find_the_images_that_they_learned_from(
    workspace, tmp_path, was_misread
):
    masks = {
        name.replace(".jpg", "_mask.jpg"): encoded(picture(50 + at))
        for at, name in enumerate(TRAIN)
    }
    folder = write_folder(tmp_path / "pets", TRAIN | (masks if was_misread else {}))
    as_read_then = DataStore(tmp_path / "other").load(folder, Choices(masks="keep"))
    cache = workspace.data.folder / f"{_digest(str(folder))}-{_digest(state_of(folder))}"
    as_read_then.save(cache)
    found = workspace.data.find(as_read_then.fingerprint, as_read_then.classes, str(folder))
    assert found == ("pets as 0.2.0 read it" if was_misread else str(folder))
    assert sum(workspace.data.load(folder).counts.values()) == len(TRAIN) and not cache.exists()


def test_the_next_import_removes_what_a_killed_one_left(workspace, tmp_path):
    def scratch_folders():
        return list(workspace.data.folder.rglob("*.partial"))

    first, second = (write_folder(tmp_path / name, TRAIN) for name in "ab")
    script = (
        "import pathlib, sys; from convscope.data.store import DataStore; "
        "DataStore(pathlib.Path(sys.argv[1])).load(sys.argv[2], "
        "announce=lambda _: (print(flush=True), input()))"
    )
    command = [sys.executable, "-c", script, workspace.data.folder, first]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as importer:
        importer.stdout.readline()
        workspace.data.load(second)
        assert len(scratch_folders()) == 1  # it is still at work
        importer.kill()
    workspace.data.keep(second)
    assert scratch_folders() == []


def test_a_visitor_has_the_same_readings_within_a_quota(tmp_path):
    quota = Quota(disk_gb=0.00007, memory_gb=0.01)
    store = VisitorData(tmp_path / "visitor/data", tmp_path / "common", quota)
    huge = {"images/p99.png": encoded(picture(0, size=(500, 400)), "PNG")}
    uploads = as_bytes(published.AMBIGUOUS["two columns"][0]()) | huge
    uploads["a.csv"] += b"p99.png,ant,w0"
    choices = Choices(label_column="kind")
    assert list(store.read(uploads, choices).classes) == list(published.CLASSES)
    data = store.load(store.keep(uploads, "mine", choices=choices))
    assert "`images/p99.png` is past the limit" in data.skipped[0]
    with pytest.raises(InputError, match="your quota is"):
        store.keep_revision(data, {}, [("train", 0)])
    with pytest.raises(InputError, match="opens none of its own files"):
        store.read(tmp_path)
    with pytest.raises(InputError, match="Pack it as a ZIP"):
        store.read({"a.tgz": published.tarred(published.FOLDERS)})
    assert store.kept() == ["mine"]
