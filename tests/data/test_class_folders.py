import json
import unicodedata
from io import BytesIO
from zipfile import ZipFile, ZipInfo

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from convscope import cli
from convscope.data import images
from convscope.data.importers import listing
from convscope.data.quality.advice import warnings_about
from convscope.data.reading import Choices
from convscope.errors import InputError
from tests.data.pictures import class_files, encoded, picture, write_folder, write_zip

FILES = class_files({"café": 20, "train": 20, "猫": 20})
CLUTTER = {"__MACOSX/café/._0.jpg": b"x", ".DS_Store": b"x", "café/Thumbs.db": b"x"}


@pytest.fixture
def load(workspace, tmp_path):
    def load(files):
        return workspace.data.load(
            write_zip(tmp_path / f"{len(list(tmp_path.iterdir()))}.zip", files)
        )

    return load


def renamed(change):
    return {change(name): content for name, content in FILES.items()}


def split_of(data):
    return {name: key for key, split in data.splits.items() for name in split.names}


def test_class_folders_are_split_by_class(load):
    data = load(FILES)
    assert data.outline.classes == ("café", "train", "猫")
    assert data.class_counts.tolist() == [[14] * 3, [2] * 3, [4] * 3]
    assert data.outline.shape == (3, 72, 96) and warnings_about(data) == []
    train = data.splits["train"]
    assert isinstance(train.images, np.memmap)
    for pixels, label, name in zip(train.images, train.labels, train.names, strict=True):
        assert name.startswith(data.outline.classes[label])
        assert np.array_equal(pixels, images.read_image(FILES[name]))


@pytest.mark.parametrize(
    "files",
    [
        FILES | CLUTTER,
        renamed(lambda name: f"My photos/v2/{name}"),
        renamed(lambda name: f"./{name}"),
        renamed(lambda name: f"wrapper/{name}".replace("/", "\\")) | {"wrapper\\": b""},
        renamed(lambda name: unicodedata.normalize("NFD", name)),
        renamed(lambda name: name.replace(".jpg", ".JFIF")),
        renamed(lambda name: name.replace("/", "/holiday/other-")),
        dict(reversed(FILES.items())),
    ],
    ids=["clutter", "wrapper", "dot", "backslash", "decomposed", "suffix", "nested", "order"],
)
def test_an_odd_archive_gives_the_same_data_set(load, files):
    clean, odd = load(FILES), load(files)
    assert (odd.fingerprint, odd.outline.classes) == (clean.fingerprint, clean.outline.classes)
    assert odd.outline.skipped == ()


class UnflaggedInfo(ZipInfo):
    encoding = "utf-8"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding, "replace"), self.flag_bits


def test_names_as_macos_and_old_windows_write_them(load, workspace, tmp_path, monkeypatch):
    def pack(path):
        return write_zip(path, {UnflaggedInfo(name): FILES[name] for name in FILES})

    assert workspace.data.load(pack(tmp_path / "mac.zip")).outline.classes == (
        "café",
        "train",
        "猫",
    )
    monkeypatch.setattr(UnflaggedInfo, "encoding", "cp850")
    assert workspace.data.load(pack(tmp_path / "linux.zip")).classes == ("?", "caf%82", "train")
    said = workspace.data.load(tmp_path / "linux.zip", Choices(zip_encoding="cp850"))
    assert said.classes == ("?", "café", "train")
    members = {UnflaggedInfo(name): FILES[name] for name in FILES}
    for member in members:
        member.create_system = listing.MADE_ON_WINDOWS
    assert workspace.data.load(write_zip(tmp_path / "windows.zip", members)).classes == said.classes


def test_a_folder_an_upload_and_a_zip_agree(load, workspace, tmp_path):
    store, expected = workspace.data, load(FILES).fingerprint
    archive = write_zip(tmp_path / "pets.zip", FILES).read_bytes()
    assert store.load(write_folder(tmp_path / "pets", FILES)).fingerprint == expected
    names = [store.keep(renamed(lambda n: f"pets/{n}")), store.keep({"pets.zip": archive})]
    assert names == store.kept() == ["pets", "pets-2"]
    assert {store.load(name).fingerprint for name in names} == {expected}


def test_a_changed_folder_is_read_again(workspace, tmp_path):
    folder = write_folder(tmp_path / "pets", FILES)
    assert sum(workspace.data.load(folder).counts.values()) == 60
    write_folder(folder, {"café/new.png": encoded(picture(99), "PNG")})
    assert sum(workspace.data.load(folder).counts.values()) == 61
    assert len(list(workspace.data.folder.rglob("outline.json"))) == 1


@pytest.mark.parametrize(
    "pattern",
    [
        "{split}/{label}/{file}",
        "data/seg_{split}/seg_{split}/{label}/{file}",
        "{label}/{split}/{file}",
    ],
)
@pytest.mark.parametrize("names", [("train", "val", "test"), ("Training", "valid", "Testing")])
def test_the_users_own_splits_are_kept(load, pattern, names):
    def place(name):
        label, file = name.split("/")
        split = names[max(0, int(file[2:-4]) % 4 - 1)]
        return pattern.format(split=split, label=label, file=file)

    data = load(renamed(place))
    assert data.outline.classes == ("café", "train", "猫")
    assert data.counts == {"train": 30, "val": 15, "test": 15} and data.report.made_splits == ()


def test_classes_may_sound_like_splits(load):
    classes = ("bullet_train", "freight_train")
    assert load(class_files(dict.fromkeys(classes, 5))).outline.classes == classes


def test_a_missing_split_is_made_from_the_training_images(load):
    data = load(renamed(lambda n: f"{'val' if n.endswith('0.jpg') else 'train'}/{n}"))
    assert data.counts["val"] == 6 and data.report.made_splits == ("test",)
    assert all(name.startswith("train/") for name in data.splits["test"].names)


def copies_of(name):
    image = Image.open(BytesIO(FILES[name]))
    return [
        FILES[name],
        encoded(image, quality=30),
        encoded(image.resize((200, 150)), "PNG"),
        encoded(ImageEnhance.Brightness(image).enhance(1.12)),
        encoded(image.crop((1, 1, 95, 72))),
    ]


def test_copies_never_straddle_a_split_that_we_make(load):
    originals = list(FILES)[::4]
    copies = {f"{n}-{i}.jpg": copy for n in originals for i, copy in enumerate(copies_of(n))}
    data = load(FILES | copies)
    places = split_of(data)
    assert all(places[name] == places[name.rsplit("-", 1)[0]] for name in copies)
    assert (data.report.copies, data.report.across_splits) == (len(copies), 0)
    for copy in data.report.duplicates[0]:
        assert data.splits[copy.split].names[copy.position] == copy.name


def test_copies_are_found_among_more_images_than_are_compared_at_once(load):
    files = class_files({"a": 400, "b": 400}, size=(64, 64))
    copies = {
        f"{n}.jpg": encoded(images.read_image(files[n]), quality=30) for n in list(files)[::8]
    }
    assert load(files | copies).report.copies == len(copies)


def test_copies_across_the_users_splits_and_classes_are_reported(load):
    files = renamed(lambda n: f"{'test' if n.endswith('0.jpg') else 'train'}/{n}")
    data = load(files | {"test/猫/leak.jpg": copies_of("café/0-1.jpg")[1]})
    (group,) = data.report.duplicates
    assert {copy.name for copy in group} == {"test/猫/leak.jpg", "train/café/0-1.jpg"}
    leak, clash = warnings_about(data)
    assert "only the other 6 are scored" in leak and "more than one class" in clash


def test_unbalanced_and_tiny_classes_are_named(load):
    data = load(class_files({"many": 30, "few": 3, "one": 1}))
    unbalanced, tiny = warnings_about(data)
    assert "`many` has 30 images and `one` has 1" in unbalanced
    assert tiny.startswith("`few`, `one` have fewer than 10")
    assert data.class_counts[0].min() == 1


def test_every_skipped_file_is_listed_with_its_reason(load):
    content = FILES["café/0-0.jpg"]
    bad = {"café/cut.jpg": content[:-400], "café/empty.png": b"", "a.txt": b"", "top.jpg": content}
    data = load(FILES | bad)
    assert data.fingerprint == load(FILES).fingerprint
    reasons = {text.split("`")[1]: text for text in data.outline.skipped}
    assert reasons.keys() == bad.keys()
    assert "truncated" in reasons["café/cut.jpg"] and "no folder" in reasons["top.jpg"]


def test_photos_of_several_sizes_and_formats_share_one_size(load):
    large = {
        f"{kind}/{format}.{format.lower()}": encoded(picture(seed, kind, (400, 300 + seed)), format)
        for kind in (0, 1)
        for seed, format in enumerate(images.FORMATS)
    }
    data = load(large)
    assert data.outline.shape == (3, 224, 224) and sum(data.counts.values()) == len(large)
    assert (400, 300, 2) in data.report.sizes


def test_grey_images_keep_one_channel(load):
    grey = {n: encoded(Image.open(BytesIO(content)).convert("L")) for n, content in FILES.items()}
    assert load(grey).outline.shape == (1, 72, 96)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (FILES | {"../out.jpg": b"x"}, "points outside"),
        (FILES | {"a\\..\\..\\out.jpg": b"x"}, "points outside"),
        (FILES | {"/abs/out.jpg": b"x"}, "points outside"),
        (FILES | {"C:\\out.jpg": b"x"}, "points outside"),
        (class_files({"alone": 5}), "only the class `alone`"),
        (class_files({"a": 1, "b": 1}), "too few"),
        ({"a/1.jpg": b"x", "b/1.jpg": b"y"}, "None of the images"),
        ({"notes.txt": b"x"}, "no images"),
    ],
)
def test_a_failed_import_leaves_nothing(workspace, tmp_path, files, reason):
    with pytest.raises(InputError, match=reason):
        workspace.data.keep(write_zip(tmp_path / "bad.zip", files))
    assert list((workspace.data.folder / "kept").iterdir()) == []


@pytest.mark.parametrize(
    ("module", "limit"),
    [(listing, "MAX_FILES"), (listing, "MAX_UNPACKED_BYTES"), (images, "MAX_PIXELS")],
)
def test_an_archive_past_a_limit_is_refused_before_decoding(load, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 50)
    monkeypatch.setattr(images, "as_shown", pytest.fail)
    with pytest.raises(InputError, match="the limit of"):
        load(FILES)


def test_damage_to_an_archive_is_named(workspace, tmp_path):
    path = write_zip(tmp_path / "pets.zip", FILES)
    content = bytearray(path.read_bytes())
    with ZipFile(path) as archive:
        content[archive.getinfo("café/0-3.jpg").header_offset + 900] ^= 1
    path.write_bytes(content)
    (reason,) = workspace.data.load(path).outline.skipped
    assert "café/0-3.jpg" in reason
    path.write_bytes(content[:5000])
    with pytest.raises(InputError, match="cut short"):
        workspace.data.load(path)


def test_an_album_becomes_a_data_set(workspace):
    album = workspace.data.album
    for name, content in FILES.items():
        album.add(f"../{name.split('/')[0]}", "photo.jpg", content)
    with pytest.raises(InputError, match=r"`notes\.txt` is not an image"):
        album.add("../café", "notes.txt", b"words")
    album.remove_last("../猫")
    album.remove_class("../train")
    data = workspace.data.load(workspace.data.keep_album("shapes"))
    assert (data.outline.name, data.outline.classes) == ("shapes-2", ("../café", "../猫"))
    assert data.class_counts.sum(0).tolist() == [20, 19]


def test_the_command_line_keeps_lists_and_deletes(tmp_path, capsys):
    def run(*arguments):
        assert cli.run(["data", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    path = write_zip(tmp_path / "pets.zip", FILES | {"a.txt": b""})
    assert run(str(path), "--keep", "Mes photos")["skipped"] == ["`a.txt` is not an image."]
    path.unlink()
    assert run("Mes photos")["counts"] == {"train": 42, "val": 6, "test": 12}
    assert run()[0] == "Mes photos"
    run("Mes photos", "--delete")
    assert cli.run(["data", "Mes photos"]) == 2
    assert "There is no data set" in capsys.readouterr().err
    other = write_zip(tmp_path / "other.zip", class_files({"x": 5, "y": 5}))
    assert run(str(other), "--keep", "Mes photos")["classes"] == ["x", "y"]
