"""Bad boxes and bad label files are named, and cost no more than themselves."""

import pytest

from convscope.data.importers.annotations import importing
from convscope.errors import InputError
from tests.data.exports import (
    NAMES,
    coco,
    images,
    imported,
    objects_in,
    photo,
    voc_object,
    vocs,
    yolos,
)

ALL = [photo(seed) for seed in range(12)]
VOC, YOLO = images(ALL) | vocs(ALL), images(ALL) | yolos(ALL) | {"classes.txt": "\n".join(NAMES)}


def with_objects(workspace, *objects):
    return imported(workspace, VOC | {"img_0.xml": f"<annotation>{''.join(objects)}</annotation>"})


@pytest.mark.parametrize(
    ("edges", "kept", "fault"),
    [
        ((10, 10, 10, 30), [], "it is empty"),
        ((100, 10, 120, 30), [], "it lies outside the image"),
        ((40, 30, 10, 10), [[10, 10, 40, 30]], "inverted"),
        ((-8, 10, 40, 90), [[0, 10, 40, 72]], "18 px outside"),
        ((10, "NaN", 40, 30), [], "`NaN` is not a number"),
        ((10, "", 40, 30), [], "a number is missing"),
        ((10, 10, "1,234", 30), [], "decimals or thousands"),
        ((1e308, -1e308, 1.7e308, 1e308), [], "left out"),
    ],
)
def test_a_bad_box_is_reported_and_its_image_kept(workspace, edges, kept, fault):
    data = with_objects(workspace, voc_object("red", *edges))
    assert objects_in(data, "img_0.jpg")[:, 1:5].tolist() == kept
    (reason,), (shown,) = data.skipped, data.report.faults
    assert reason.startswith("`img_0.xml`, object 1: ") and fault in reason
    assert data.splits[shown.split].names[shown.position] == "img_0.jpg"


def test_voc_details(workspace):
    hand = voc_object("hand", 2, 2, 5, 5).replace("object>", "part>")
    data = with_objects(
        workspace,
        voc_object(" Red\n", "10,5", "10.25", 97, 30, more=f"{hand}<difficult>1</difficult>"),
        *[voc_object("blue", 5, 5, 20, 20)] * 2,
    )
    assert data.classes == ("blue", "green", "red")
    assert objects_in(data, "img_0.jpg").tolist() == [
        [2, 10.5, 10.25, 96, 30, 1],
        [0, 5, 5, 20, 20, 0],
    ]
    assert data.skipped == ("`img_0.xml`, object 3: it repeats object 2, so the box is left out.",)


@pytest.mark.parametrize(("given", "left"), [(1, 0), (0, 0), (1.5, 1.5)])
def test_voc_counts_pixels_from_one_where_the_files_show_it(workspace, given, left):
    data = with_objects(workspace, voc_object("red", given, given, 96, 72))
    assert objects_in(data, "img_0.jpg").tolist() == [[2, left, left, 96, 72, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "red">]><annotation>&b;</annotation>', "DOCTYPE"),
        (
            '<!DOCTYPE a [<!ENTITY b "red">]><annotation>&b;</annotation>'.encode("utf-16"),
            "DOCTYPE",
        ),
        ("<annotation><object>", "not valid XML"),
        ("", "not valid XML"),
    ],
)
def test_the_image_of_an_unreadable_file_is_left_out(workspace, content, cause):
    data = imported(workspace, VOC | {"img_0.xml": content})
    assert sum(data.counts.values()) == len(ALL) - 1
    assert "`img_0.xml` is not used" in data.skipped[0] and cause in data.skipped[0]


@pytest.mark.parametrize(
    ("declared", "saved"), [("GBK", "gbk"), ("utf-16", "utf-8"), ("utf-8", "utf-16")]
)
def test_xml_is_read_as_it_was_saved(workspace, declared, saved):
    cat = voc_object("猫", 5, 5, 9, 9)
    xml = f'<?xml version="1.0" encoding="{declared}"?><annotation>{cat}</annotation>'
    assert "猫" in imported(workspace, VOC | {"img_0.xml": xml.encode(saved)}).classes


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("7 0.5 0.5 0.2 0.2", "`classes.txt` has no class 7"),
        ("0.5 0.5 0.5 0.2 0.2", "not the number of a class"),
        ("0 0.5 0.5", "not a class, a centre"),
        ("0 48 36 20 20", "run from 0 to 1"),
        ("0,0,5,0,5,0,2,0,2", "could mark decimals or separate"),
        ("cat 0.5 0.5 0.2 0.2", "`cat` is not a number"),
        ("0 0.5 0.5 0 0.2", "it is empty"),
    ],
)
def test_a_bad_yolo_line_costs_only_itself(workspace, line, fault):
    data = imported(workspace, YOLO | {"img_0.txt": ALL[0].yolo() + line})
    (reason,) = data.skipped
    assert reason.startswith("`img_0.txt`, line 3: ") and fault in reason
    assert len(objects_in(data, "img_0.jpg")) == 2


def test_coco_entries_that_lead_nowhere_are_reported(workspace):
    document = coco(ALL)
    for entry, change in zip(
        document["annotations"], ({"category_id": 9}, {"image_id": 99}, {"bbox": "a"}), strict=False
    ):
        entry |= change
    document["categories"].append({"id": 4, "name": "unicorn"})
    data = imported(workspace, images(ALL) | {"a.json": document})
    reasons = " ".join(data.skipped)
    assert "annotation 1, of `img_0.jpg`: no category has the id `9`" in reasons
    assert "no image has the id `99`" in reasons and "`bbox` is not four numbers" in reasons
    assert (data.class_counts.sum(), data.report.unused_classes) == (21, ("unicorn",))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (images(ALL) | {"a.json": '{"images": [{"file_name": "a'}, "`a.json` is not valid JSON"),
        (images(ALL) | {"a.json": coco(ALL) | {"images": [{"id": 1}] * 2}}, "to two images"),
        (YOLO | {"data.yaml": "names: [a, b\ntrain: x: y"}, "`data.yaml`: it is not valid YAML"),
        (YOLO | {"data.yaml": "names: [[a], [b]]"}, "`data.yaml`: the class has no name"),
        (YOLO | {"classes.txt": "caf\xe9\nb\nc".encode("cp1252")}, "Save it as UTF-8"),
        (images(ALL) | {f"{p.stem}.txt": "0 9 9 40 40" for p in ALL}, "no usable boxes.*0 to 1"),
        (YOLO | {"img_0.txt": ALL[0].yolo() + " " * 10**7}, "past the limit of 10 MB"),
    ],
)
def test_what_cannot_be_used_is_refused(workspace, files, message):
    with pytest.raises(InputError, match=message):
        imported(workspace, files)
    assert workspace.data.kept() == []


def test_too_many_objects_are_refused_before_any_image_is_decoded(workspace):
    crowded = {"img_0.txt": "0 0.5 0.5 0.1 0.1\n" * (importing.MAX_OBJECTS + 1)}
    with pytest.raises(InputError, match=r"`img_0.jpg` has 3,001 objects, past the limit of 3,000"):
        imported(workspace, dict.fromkeys(images(ALL), b"not an image") | crowded)
