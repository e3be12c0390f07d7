import json
import pickle
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import convscope
from convscope import cli
from convscope.api.data import read_data
from convscope.data.objects import present
from convscope.data.reading import AmbiguousError, Choices
from convscope.errors import InputError
from tests.data import published
from tests.data.exports import as_bytes
from tests.data.pictures import encoded, picture, write_folder
from tests.data.published import ALL, CLASSES, FLAT, FOLDERS, TEST, TRAIN, VAL, files, photo, text

BY_PIXELS = {Image.open(BytesIO(photo(sample.n))).tobytes(): sample for sample in ALL}


@pytest.fixture
def load(workspace, tmp_path):
    def load(layout, **choices):
        folder = write_folder(tmp_path / "set", as_bytes(layout))
        return convscope.load_data(folder, workspace=workspace, **choices)

    return load


def found(data):
    """Each image's sample, told by its pixels, with the class and the split that it got."""
    return sorted(
        (BY_PIXELS[pixels.tobytes()], data.classes[label], name)
        for name, split in data.splits.items()
        for pixels, label in zip(split.images, split.labels, strict=True)
    )


def assert_classes_are_right(data):
    assert [own[:2] for own in found(data)] == [(sample, sample.label) for sample in ALL]


@pytest.mark.parametrize("name", published.WITH_SPLITS)
def test_a_published_layout_keeps_its_classes_and_splits(load, name):
    assert found(load(published.WITH_SPLITS[name]())) == [(s, s.label, s.split) for s in ALL]


@pytest.mark.parametrize("name", published.WITHOUT_SPLITS)
def test_a_published_layout_keeps_its_classes(load, name):
    data = load(published.WITHOUT_SPLITS[name]())
    assert_classes_are_right(data)
    assert (data.has_objects, data.report.made_splits) == (False, ("test", "val"))


@pytest.mark.parametrize("name", published.WITH_BOXES)
def test_a_published_layout_keeps_its_boxes(load, name):
    data = load(published.WITH_BOXES[name]())
    assert_classes_are_right(data)
    for split in data.splits.values():
        assert np.allclose(present(split.objects)[:, 1:5], [published.BOX] * len(split))
    if name.startswith(("tensorflow", "cvat")):
        assert all(sample.split == split for sample, _, split in found(data))


@pytest.mark.parametrize("name", published.AMBIGUOUS)
def test_two_plausible_readings_are_both_named_and_either_can_be_chosen(load, name):
    layout, choice, right, other = published.AMBIGUOUS[name]
    with pytest.raises(AmbiguousError) as refusal:
        load(layout())
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.part.choice, set(error.part.options)) == (choice, {right, other})
    assert all(f"--{choice.replace('_', '-')} {value}`" in str(error) for value in (right, other))
    data = load(layout(), **{choice: right})
    assert_classes_are_right(data)
    assert load(layout(), **{choice: other}).fingerprint != data.fingerprint


@pytest.mark.parametrize(
    ("layout", "split"),
    [
        (
            FLAT
            | {"a.csv": text("name,label,is_valid", lambda s: f"p{s.n},{s.label},{s in TEST}")},
            "val",
        ),
        (
            FLAT
            | {
                "a.csv": text(
                    "name,label,is_train", lambda s: f"p{s.n},{s.label},{int(s not in TEST)}"
                )
            },
            "test",
        ),
        (files("{label}/{n}.png", TRAIN + VAL) | files("test/{label}/{n}.png", TEST), "test"),
        (
            files("images/{label}/{n}.png")
            | files("segmentations/{label}/{n}.png", content=published.mask)
            | {
                "images.txt": text("", "1{n} {label}/{n}.png"),
                "bounding_boxes.txt": text("", "1{n} 4.0 6.0 16.0 12.0"),
                "train_test_split.txt": text("", lambda s: f"1{s.n} {int(s not in TEST)}"),
            },
            "test",
        ),
    ],
    ids=["is_valid", "is_train", "a test folder among the classes", "caltech birds"],
)
def test_one_split_that_is_given_is_kept(load, layout, split):
    data = load(layout)
    assert_classes_are_right(data)
    assert [sample for sample, _, own in found(data) if own == split] == TEST


def test_traffic_signs_take_their_test_classes_from_a_table(load):
    header = "Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId"
    row = "{n:05}.ppm;32;24;4;6;20;18;{number}"
    layout = files("Final_Training/Images/{number:05}/{n:05}.ppm", TRAIN + VAL)
    for number in range(3):
        own = (TRAIN + VAL)[number::3]
        layout[f"Final_Training/Images/{number:05}/GT-{number:05}.csv"] = text(header, row, own)
    layout |= files("Final_Test/Images/{n:05}.ppm", TEST) | {
        "GT-final_test.csv": text(header, row, TEST)
    }
    assert [(int(label), split == "test") for _, label, split in found(load(layout))] == [
        (sample.number, sample in TEST) for sample in ALL
    ]


@pytest.mark.parametrize("in_one_cell", [False, True])
def test_rows_of_pixels_are_images(load, in_one_cell):
    def row(sample):
        pixels = (" " if in_one_cell else ",").join(str(10 * sample.n + at) for at in range(4))
        usage = {"train": "Training", "val": "PublicTest", "test": "PrivateTest"}[sample.split]
        return f"{sample.number},{pixels},{usage}"

    header = "pixels" if in_one_cell else "pixel0,pixel1,pixel2,pixel3"
    data = load({"faces.csv": text(f"label,{header},Usage", row), "test.csv": "pixel0\n1\n"})
    test = data.splits["test"]
    assert data.counts == {"train": 12, "val": 3, "test": 3} and test.labels.tolist() == [0, 1, 2]
    assert test.images[0, ..., 0].tolist() == [[150, 151], [152, 153]]


def test_classes_may_be_called_mask(load):
    layout = {f"{'mask' if s.n % 2 else 'no_mask'}/{s.n // 2}.png": photo(s.n) for s in ALL}
    assert load(layout | {"person/1.png": photo(50)}).class_counts.sum(0).tolist() == [9, 9, 1]


def test_the_reading_is_told_before_the_import_and_each_part_can_be_changed(
    load, workspace, tmp_path
):
    rows = text(
        "image,dx,sex,patient,part", lambda s: f"p{s.n},{s.label},s{s.n % 2},{s.n // 2},{s.split}"
    )
    layout = FLAT | files("masks/p{n}.png", content=published.mask) | {"meta.csv": rows}
    reading = read_data(write_folder(tmp_path / "set", as_bytes(layout)), workspace=workspace)
    assert reading.summary == (
        "classes from column `dx` of `meta.csv`; splits from column `part`; 18 masks left out"
    )
    assert (reading.classes, reading.splits) == (
        dict.fromkeys(CLASSES, 6),
        {"train": 12, "val": 3, "test": 3},
    )
    assert not list(workspace.data.folder.rglob("*.npy"))
    assert load(layout).report.reading == reading.summary
    assert (
        load(layout, label_column="Sex").classes
        == load(layout, label_column=3).classes
        == ("s0", "s1")
    )
    assert sum(load(layout, labels="folders", masks="keep").counts.values()) == 36
    grouped = found(load(layout, splits="none", group_column="patient"))
    assert len({(sample.n // 2, split) for sample, _, split in grouped}) == 9
    assert any(sample.split != split for sample, _, split in grouped)


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        ({"label_column": "lable"}, "no.* column `lable`. Did you mean `label`"),
        ({"file_column": "name"}, "has a column `name`"),
        ({"split_column": "part"}, "has a column `part`"),
        ({"group_column": "patient"}, "has a column `patient`"),
        ({"labels": "folders"}, "No labels can be read from `folders`.*`a.csv`"),
        ({"labels": "boxes"}, "no boxes"),
        ({"splits": "folders"}, "no splits in its folders"),
        ({"splits": "lists"}, "`splits` is not valid"),
        ({"encoding": "windows-1525"}, "no encoding"),
        ({"zip_encoding": "base64"}, "cannot be in"),
        ({"value_range": "9,1"}, "white must be above black"),
        ({"label": "x"}, "`label` is not a known key"),
    ],
)
def test_a_choice_that_cannot_hold_is_refused(load, choices, reason):
    with pytest.raises(InputError, match=f"(?i){reason}"):
        load(FLAT | {"a.csv": text("file,label", "p{n}.png,{label}")}, **choices)


@pytest.mark.parametrize(
    ("layout", "reason"),
    [
        (FLAT | {"cars_annos.mat": "x"}, "`cars_annos.mat` are not read. Save their labels"),
        (FLAT | {"imagelabels.mat": "x"}, "`imagelabels.mat` cannot be read"),
        ({"a.csv": "label,pixel0,pixel1\n1,2,3\n"}, "2 values an image"),
        ({"a.csv": "label,pixel0,pixel1\n1,2,x\n"}, "not rows of pixels"),
        ({"a/1.dcm": "x"}, "Convert them to PNG"),
        (
            FLAT | {"a.jsonl": '{"file": "p0.png"}\n{"file": '},
            "`a.jsonl`, line 2 is not valid JSON",
        ),
        (FLAT | {"a.csv": text("file", "p{n}.png")}, "`a.csv` names the images, but"),
        (FLAT | {"a.csv": text("file,labels", "p{n}.png,\"['a', '{label}']\"")}, "several classes"),
        ({"train.parquet": "PAR1"}, "`train.parquet` cannot be unpacked"),
        ({"a.tgz": published.tarred(FOLDERS)[:9000]}, "`a.tgz` cannot be unpacked"),
        ({"a.tgz": published.tarred({"../a.png": photo(0)})}, "points outside"),
        (FLAT | {"a.xml": "<annotations><track/></annotations>"}, "CVAT for video"),
        (
            files("2000000000{n:02}.png") | {"a.csv": text("id,label", "2E+11,{label}")},
            "Format the column as text",
        ),
        (
            files("part_1/{n}.png", ALL[:9]) | files("part_2/{n}.png", ALL[9:]) | {"a.xlsx": "x"},
            "`a.xlsx` cannot be read",
        ),
    ],
)
def test_a_refusal_names_its_cause(load, layout, reason):
    with pytest.raises(InputError, match=reason):
        load(layout)


def test_text_that_is_not_utf_8_needs_its_encoding(load):
    layout = FLAT | {"a.csv": text("file;label", "p{n}.png;{label}é").encode("cp1252")}
    with pytest.raises(AmbiguousError, match=r"`a\.csv`, line 2 is not UTF-8.*windows-1252"):
        load(layout)
    assert load(layout, encoding="cp1252").classes == ("anté", "beeé", "flyé")


def test_a_list_of_four_numbers_is_read_in_the_way_that_fits_the_images(load):
    def first_box(numbers, **choices):
        rows = text("file,bbox", f'p{{n}}.png,"{numbers}"')
        return load(FLAT | {"a.csv": rows}, **choices).splits["train"].objects[0, 0, 1:5].tolist()

    assert first_box([14, 10, 30, 20]) == [14, 10, 30, 20]
    assert first_box([14, 10, 8, 6]) == [14, 10, 22, 16]
    assert first_box([14, 10, 8, 6], box_format="cxcywh") == [10, 7, 18, 13]


@pytest.mark.parametrize("numbers", ["1.200,5;6;2.000;18", "1,200.5;6;2,000;18"])
def test_a_tables_decimals_tell_which_mark_groups_digits(load, numbers):
    wide = {f"p{n}.jpg": encoded(picture(n, size=(2400, 300))) for n in range(6)}
    data = load(wide | {"a.csv": text("file;x1;y1;x2;y2", f"p{{n}};{numbers}", ALL[:6])})
    left, right = data.splits["train"].objects[0, 0, [1, 3]] * 2400 / data.outline.shape[2]
    assert (left, right) == pytest.approx((1200.5, 2000), abs=0.01)


def test_the_command_line_shows_asks_and_obeys(tmp_path, capsys):
    path = str(write_folder(tmp_path / "set", as_bytes(published.AMBIGUOUS["two columns"][0]())))
    assert cli.run(["data", path]) == 2
    assert "--label-column kind" in capsys.readouterr().err
    assert cli.run(["data", path, "--label-column", "kind", "--dry-run"]) == 0
    assert "classes from column `kind` of `a.csv`" in capsys.readouterr().out
    assert cli.run(["data", path, "--label-column", "weather", "--keep", "sky", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["classes"] == ["w0", "w1"]
    assert cli.run(["data", "sky", "--label-column", "kind"]) == 2


@pytest.mark.parametrize(
    "layout", [files("ant/{n}.png", ALL[:2]), files("{label}/{n}.png", ALL[:2])]
)
def test_a_set_too_small_to_train_on_can_be_scored(workspace, tmp_path, layout):
    folder = write_folder(tmp_path / "few", layout)
    data = workspace.data.load(folder, for_scoring=True)
    assert data.counts == {"train": 0, "val": 0, "test": 2} and len(data.scored_test) == 2
    with pytest.raises(InputError):
        workspace.data.load(folder, Choices())
