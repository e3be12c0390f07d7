import json

import numpy as np
import pytest

from convscope.errors import InputError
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
