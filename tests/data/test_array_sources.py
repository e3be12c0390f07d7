import gzip
import pickle
import shutil
import struct

import numpy as np
import pytest
from scipy.io import savemat
from torchvision import datasets
from torchvision.datasets.utils import calculate_md5

from convscope.data.builtin import shapes
from convscope.data.builtin.catalogue import BUILT_IN
from convscope.data.dataset import Split, with_validation
from convscope.errors import InputError
from tests.data.pictures import class_files, write_folder, write_zip

IMAGES = np.random.default_rng(0).integers(0, 256, (120, 28, 28), np.uint8)
LABELS = np.arange(120) % 10


def idx_files(suffix=".gz"):
    files = {}
    for split, part in (("train", slice(100)), ("t10k", slice(100, None))):
        for key, array in (("images-idx3", IMAGES[part]), ("labels-idx1", LABELS[part])):
            header = struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape)
            content = header + array.astype(np.uint8).tobytes()
            files[f"{split}-{key}-ubyte{suffix}"] = gzip.compress(content) if suffix else content
    return files


def npz_folder(folder, change=lambda images: images, labels=LABELS):
    folder.mkdir()
    np.savez(folder / "train.npz", images=change(IMAGES[:100]), labels=labels[:100])
    np.savez(folder / "test.npz", images=change(IMAGES[100:]), labels=labels[100:])
    return folder


def assert_holds_the_digits(data):
    truth = {image.tobytes(): label for image, label in zip(IMAGES, LABELS, strict=True)}
    found = {
        image.tobytes(): int(data.outline.classes[label])
        for split in data.splits.values()
        for image, label in zip(split.images, split.labels, strict=True)
    }
    assert found == truth and not data.outline.flips


@pytest.mark.parametrize(
    "change", [lambda x: x, lambda x: x / 255, lambda x: x[:, None], lambda x: x.astype(int)]
)
def test_an_npz_folder_keeps_its_order_and_its_test_split(workspace, tmp_path, change):
    data = workspace.data.load(npz_folder(tmp_path / "digits", change))
    parts = {"train": slice(100), "test": slice(100, None)}
    expected = with_validation(
        {k: Split(IMAGES[p, ..., None], LABELS[p]) for k, p in parts.items()}
    )
    for name, split in expected.items():
        assert np.array_equal(data.splits[name].images, split.images)
    assert_holds_the_digits(data)


def test_one_npz_file_in_our_keys_or_keras(workspace, tmp_path):
    np.savez(tmp_path / "one.npz", images=IMAGES, labels=LABELS)
    keras = {"x_train": IMAGES[:100], "y_train": LABELS[:100]}
    np.savez(tmp_path / "keras.npz", **keras, x_test=IMAGES[100:], y_test=LABELS[100:, None])
    for name in ("one.npz", "keras.npz"):
        data = workspace.data.load(tmp_path / name)
        assert data.counts == {"train": 90, "val": 10, "test": 20}
        assert_holds_the_digits(data)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"change": lambda x: x - 300.0}, "without normalising"),
        ({"change": lambda x: x[1:]}, "images but"),
        ({"change": lambda x: x.astype(object)}, "holds objects"),
        ({"labels": LABELS / 3}, "a whole number"),
        ({"labels": LABELS * 0}, "from 2 to"),
    ],
)
def test_bad_arrays_get_a_message(workspace, tmp_path, options, reason):
    with pytest.raises(InputError, match=reason):
        workspace.data.load(npz_folder(tmp_path / "digits", **options))


def test_idx_files_plain_gzipped_or_zipped(workspace, tmp_path):
    sources = [
        write_folder(tmp_path / "plain", idx_files("")),
        write_folder(tmp_path / "packed", idx_files()) / "train-images-idx3-ubyte.gz",
        write_zip(tmp_path / "digits.zip", idx_files()),
    ]
    for source in sources:
        data = workspace.data.load(source)
        assert data.counts == {"train": 90, "val": 10, "test": 20}
        assert_holds_the_digits(data)


def test_broken_idx_files_are_named(workspace, tmp_path):
    files, name = idx_files(""), "train-images-idx3-ubyte"
    with pytest.raises(InputError, match=f"`{name}` is cut short"):
        workspace.data.keep(files | {name: files[name][:-5]})
    with pytest.raises(InputError, match="past the limit"):
        workspace.data.keep(files | {name: b"\0\0\x08\x03" + b"\xff" * 12})
    with pytest.raises(InputError, match="needs the idx file of its labels"):
        workspace.data.keep({name: files[name]})


@pytest.mark.parametrize("name", ["fashion-mini", "shapes"])
def test_the_offline_sets_are_as_their_outlines_say(workspace, name):
    data, outline = workspace.data.load(name), BUILT_IN[name].outline
    assert (data.outline.shape, data.outline.classes) == (outline.shape, outline.classes)
    assert np.ptp(data.class_counts, axis=1).tolist() == [0, 0, 0]


def test_a_shapes_box_holds_its_bright_object():
    split = shapes.generate().splits["val"]
    for image, (left, top, right, bottom) in zip(split.images, split.boxes, strict=True):
        rows, columns = np.nonzero(image.max(2) > 200)
        assert left - 1 <= columns.min() <= columns.max() <= right
        assert top - 1 <= rows.min() <= rows.max() <= bottom


@pytest.mark.parametrize(
    ("name", "source"), [("mnist", datasets.MNIST), ("fashion-mnist", datasets.FashionMNIST)]
)
def test_a_download_fails_clearly_and_then_succeeds(workspace, mirror, monkeypatch, name, source):
    (folder, url), store = mirror, workspace.data
    monkeypatch.setattr(source, "mirrors", [url])
    monkeypatch.setattr(source, "resources", [(file, None) for file in idx_files()])
    with pytest.raises(InputError, match=f"`{name}` could not be downloaded .* `fashion-mini`"):
        store.load(name)
    assert store.needs_download(name) and not store.is_at_hand(name)
    write_folder(folder, idx_files())
    assert np.array_equal(store.load(name).splits["test"].images[..., 0], IMAGES[100:])
    assert store.is_at_hand(name)


def test_svhn_is_turned_to_channels_last(workspace, mirror, monkeypatch):
    folder, url = mirror
    colour = np.random.default_rng(0).integers(0, 256, (120, 32, 32, 3), np.uint8)
    savemat(folder / "a.mat", {"X": colour.transpose(1, 2, 3, 0), "y": LABELS + 1})
    entry = [f"{url}a.mat", "a.mat", calculate_md5(folder / "a.mat")]
    monkeypatch.setattr(datasets.SVHN, "split_list", {"train": entry, "test": entry})
    test = workspace.data.load("svhn").splits["test"]
    assert np.array_equal(test.images, colour) and np.array_equal(test.labels, (LABELS + 1) % 10)


@pytest.mark.parametrize(
    ("name", "source"), [("cifar10", datasets.CIFAR10), ("cifar100", datasets.CIFAR100)]
)
def test_cifar_takes_its_class_names_from_the_files(workspace, mirror, monkeypatch, name, source):
    (folder, url), names = mirror, [f"thing {number}" for number in range(10)]
    colour = np.random.default_rng(0).integers(0, 256, (120, 3, 32, 32), np.uint8)
    batch = {"data": colour.reshape(120, -1), "labels": LABELS.tolist(), "names": names}
    file = write_folder(folder / source.base_folder, {"batch": pickle.dumps(batch)}) / "batch"
    shutil.make_archive(str(folder / "all"), "zip", folder, source.base_folder)
    listed = [["batch", calculate_md5(file)]]
    settings = {
        "url": f"{url}all.zip", "filename": "all.zip", "tgz_md5": None, "train_list": listed,
        "test_list": listed, "meta": {"filename": "batch", "key": "names", "md5": None},
    }  # fmt: skip
    for key, value in settings.items():
        monkeypatch.setattr(source, key, value)
    data = workspace.data.load(name)
    assert list(data.outline.classes) == names
    assert np.array_equal(data.splits["test"].images, colour.transpose(0, 2, 3, 1))


def test_eurosat_is_split_by_class(workspace, monkeypatch):
    files = class_files({"Forest": 25, "River": 25}, size=(64, 64))
    write_folder(workspace.data.folder / "downloads/eurosat/eurosat/2750", files)
    monkeypatch.setattr(datasets.EuroSAT, "download", lambda _: None)
    data = workspace.data.load("eurosat")
    assert data.outline.classes == ("Forest", "River")
    assert data.class_counts.tolist() == [[18, 18], [2, 2], [5, 5]]
