"""Each tool's export gives the same boxes, on the right images and in the right splits."""

import json

import pytest

import convscope
from convscope.cli import run
from convscope.data.quality.advice import warnings_about
from convscope.errors import InputError
from tests.data.exports import (
    NAMES,
    Photo,
    as_bytes,
    assert_boxes_hold_the_patches,
    coco,
    images,
    imported,
    listed,
    objects_in,
    photo,
    vocs,
    yolos,
)
from tests.data.pictures import class_files, write_folder, write_zip

ALL = [photo(seed) for seed in range(15)]
PARTS = {"train": ALL[:9], "val": ALL[9:13], "test": ALL[13:]}
GIVEN = {name: len(part) for name, part in PARTS.items()}
CLASSES = "\n".join(NAMES)


def each_split(make, spelled=("train", "val", "test")):
    parts = zip(spelled, PARTS.values(), strict=True)
    return {path: content for name, part in parts for path, content in make(name, part).items()}


def roboflow_coco(photos):
    document = coco(photos, name="{}_jpg.rf.0a1b.jpg")
    for category in document["categories"]:
        category["supercategory"] = "blue"
    document["categories"].insert(0, {"id": 0, "name": "blue", "supercategory": "none"})
    return document


def numbered(photos):
    return [Photo(str(number), p.image, p.boxes) for number, p in enumerate(photos)]


def ultralytics(s, part):
    return images(part, f"images/{s}/{{}}.jpg") | yolos(part, f"labels/{s}/{{}}.txt")


WITH_SPLITS = {
    "devkit": lambda: (
        images(ALL, "VOCdevkit/VOC2007/JPEGImages/{}.jpg")
        | vocs(ALL, "VOCdevkit/VOC2007/Annotations/{}.xml")
        | each_split(lambda s, part: {f"VOCdevkit/VOC2007/ImageSets/Main/{s}.txt": listed(part)})
        | {
            "VOCdevkit/VOC2007/ImageSets/Main/trainval.txt": listed(ALL[:13]),
            "VOCdevkit/VOC2007/ImageSets/Main/train_test.txt": listed(ALL, "{} -1"),
            "VOCdevkit/VOC2007/ImageSets/Segmentation/test.txt": listed(ALL),
        }
    ),
    "roboflow voc": lambda: each_split(
        lambda s, part: (
            images(part, f"{s}/{{}}_jpg.rf.0a.jpg") | vocs(part, f"{s}/{{}}_jpg.rf.0a.xml")
        ),
        ("train", "valid", "test"),
    ),
    "roboflow coco": lambda: (
        {"README.roboflow.txt": "Exported on 1 May."}
        | each_split(
            lambda s, part: (
                images(part, f"{s}/{{}}_jpg.rf.0a1b.jpg")
                | {f"{s}/_annotations.coco.json": roboflow_coco(part)}
            ),
            ("train", "valid", "test"),
        )
    ),
    "roboflow yolo": lambda: (
        each_split(
            lambda s, part: (
                images(part, f"{s}/images/{{}}.jpg") | yolos(part, f"{s}/labels/{{}}.txt")
            ),
            ("train", "valid", "test"),
        )
        | {"data.yaml": f"train: ../train/images\nval: ../valid/images\nnc: 3\nnames: {NAMES}"}
    ),
    "coco 2017": lambda: each_split(
        lambda s, part: (
            images(numbered(part), f"coco/{s}2017/{{}}.jpg")
            | {f"coco/annotations/instances_{s}2017.json": coco(numbered(part), ids=(2, 13, 90))}
        )
    ),
    "cvat coco": lambda: (
        images(ALL, "images/{}.jpg")
        | each_split(
            lambda s, part: {f"annotations/instances_{s}.json": coco(part)},
            ("Train", "Validation", "Test"),
        )
    ),
    "ultralytics": lambda: (
        each_split(lambda s, part: ultralytics(s, numbered(part)))
        | {"data.yaml": "path: /content/x\ntest: # none\nnames:\n  2: blue\n  0: red\n  1: green"}
    ),
    "folders that only the yaml explains": lambda: (
        each_split(ultralytics, ("may", "june", "july"))
        | {
            "a.yml": "train: [C:\\x\\images\\may]\nval: images/june\ntest: ./images/july\n"
            f"names: {NAMES}"
        }
    ),
    "darknet": lambda: (
        images(ALL, "obj/{}.jpg")
        | yolos(ALL, "obj/{}.txt")
        | {"obj.names": CLASSES, "obj.data": "classes = 3"}
        | each_split(
            lambda s, part: {f"{s}.txt": listed(part, "data/obj/{}.jpg")},
            ("train", "valid", "test"),
        )
    ),
}
WITHOUT_SPLITS = {
    "labelimg voc": lambda: images(ALL, "my test/{}.JPG") | vocs(ALL, "my test/{}.XML"),
    "stale file names": lambda: (
        images(ALL) | {f"{p.stem}.xml": p.voc(filename="img_0.jpg") for p in ALL}
    ),
    "renamed label files": lambda: images(ALL) | vocs(ALL, "labels/a{}b.xml"),
    "a windows editor": lambda: (
        images(ALL, "set\\images\\{}.jpeg")
        | {
            f"set\\labels\\{p.stem}.TXT": "\ufeff" + p.yolo().replace("\n", " \r\n\r\n")
            for p in ALL
        }
        | {"set\\classes.txt": CLASSES.replace("\n", "\r\n").encode("utf-16")}
    ),
    "a mac": lambda: images(ALL) | vocs(ALL) | {f"__MACOSX/._{p.stem}.xml": b"\0\5" for p in ALL},
    "decimal commas": lambda: (
        images(ALL)
        | {f"{p.stem}.txt": p.yolo().replace(".", ",") for p in ALL}
        | {"classes.txt": CLASSES}
    ),
    "folders numbered apart": lambda: (
        images(ALL[:8], "a/{}.jpg")
        | yolos(ALL[:8], "a/{}.txt")
        | images(ALL[8:], "b/{}.jpg")
        | yolos(ALL[8:], "b/{}.txt", NAMES[::-1])
        | {"a/classes.txt": CLASSES, "b/classes.txt": "\n".join(NAMES[::-1])}
    ),
    "label studio coco": lambda: (
        images(ALL, "images/{}.jpg")
        | {"result.json": coco(ALL, (0, 1, 2), "..\\..\\media\\upload\\4\\cb0618f6-{}.jpg")}
    ),
    "label studio yolo": lambda: (
        images(ALL, "images/{} a.jpg")
        | yolos(ALL, "labels/cb0618f6-{}%20a.txt")
        | {"classes.txt": CLASSES, "notes.json": {"categories": [], "info": {}}}
    ),
    "one folder for both": lambda: (
        ultralytics("train2017", ALL)
        | {"coco8.yaml": f"train: images/train2017\nval: images/train2017\nnames: {NAMES}"}
    ),
    "only a validation file": lambda: (
        images(ALL, "val2017/{}.jpg") | {"annotations/instances_val2017.json": coco(ALL)}
    ),
}


@pytest.mark.parametrize("tool", [*WITH_SPLITS, *WITHOUT_SPLITS])
def test_an_export_is_read_whole(workspace, tmp_path, tool):
    files = as_bytes((WITH_SPLITS | WITHOUT_SPLITS)[tool]())
    data = workspace.data.load(write_zip(tmp_path / "export.zip", files))
    assert (data.outline.task, data.outline.shape, data.skipped) == ("detection", (3, 72, 96), ())
    assert data.classes == tuple(sorted(NAMES) if "VOC" in data.report.origin else NAMES)
    assert data.class_counts.sum(0).tolist() == [10, 10, 10]
    assert data.report.made_splits == (() if tool in WITH_SPLITS else ("test", "val"))
    assert data.counts == GIVEN or tool in WITHOUT_SPLITS
    assert_boxes_hold_the_patches(data)


def test_outlines_keypoints_and_confidences_give_boxes(workspace):
    files = images(ALL) | yolos(ALL) | {"data.yaml": "names: [no, 010, é]"}
    lines = "0 0.25 0.5 0.75 0.25 0.5 0.75\n1.0 0.5 0.5 0.5 0.5 0.93\n2,0.5,0.5,5e-1,0.5"
    data = imported(workspace, files | {"img_0.txt": lines})
    assert data.classes == ("no", "010", "é")
    assert objects_in(data, "img_0.jpg").tolist() == [[c, 24, 18, 72, 54, 0] for c in range(3)]

    pose = {"data.yaml": f"kpt_shape: [2, 2]\nnames: {NAMES}", "img_0.txt": "0 .5 .5 .5 .5 0 0 1 1"}
    assert objects_in(imported(workspace, files | pose), "img_0.jpg")[0, 1:3].tolist() == [24, 18]

    document = coco(ALL)
    document["annotations"][0] |= {"bbox": [], "segmentation": [[5, 9, 30, 4, 20, 25]]}
    document["annotations"][1] |= {"iscrowd": 1, "image_id": "0", "category_id": 2.0}
    first, crowd = objects_in(imported(workspace, images(ALL) | {"a.json": document}), "img_0.jpg")
    assert first.tolist() == [0, 5, 4, 30, 25, 0] and crowd[[0, 5]].tolist() == [1, 2]


def test_images_without_objects_are_kept_but_not_an_unlabelled_folder(workspace):
    empty = [photo(seed, objects=0) for seed in range(20, 24)]
    files = ultralytics("train", [*ALL, empty[0]]) | images(empty[1:3], "images/train/{}.jpg")
    data = imported(workspace, files | images(empty[3:], "images/test/{}.jpg"))
    labels = [label for split in data.splits.values() for label in split.labels]
    assert (len(labels), labels.count(-1), data.classes) == (18, 3, ("0", "1", "2"))
    assert data.skipped == ("`images/test/img_23.jpg` has no YOLO labels.",)
    warnings = " ".join(warnings_about(data))
    assert "2 images have no label file" in warnings and "numbers but no names" in warnings


def test_missing_and_unlisted_images_are_reported(workspace):
    files = as_bytes(WITH_SPLITS["ultralytics"]())
    del files["images/val/1.jpg"]
    data = imported(workspace, files)
    assert data.skipped == ("`labels/val/1.txt` is not used: there is no image `1`.",)
    assert_boxes_hold_the_patches(data)

    data = imported(workspace, images(ALL[1:]) | {"all.json": coco(ALL[:-1])})
    assert data.skipped == (
        "`all.json`, image `0`: there is no image `img_0.jpg`.",
        "`img_14.jpg` has no COCO labels.",
    )
    data = imported(workspace, images(ALL) | vocs(ALL) | {"train.txt": listed(ALL[1:]) + "gone"})
    assert data.skipped == (
        "`train.txt`, line 15: there is no image `gone`.",
        "`img_0.jpg` is in none of the lists of splits.",
    )


def test_an_image_labelled_in_another_format_does_not_pass_for_empty(workspace):
    data = imported(workspace, images(ALL) | vocs(ALL[1:]) | yolos(ALL[:1]))
    assert "`img_0.jpg` has no Pascal VOC labels." in data.skipped
    assert_boxes_hold_the_patches(data)


def test_class_folders_stay_class_folders_beside_stray_labels(workspace):
    files = class_files({"cat": 6, "dog": 6})
    files |= {"cat/0-0.xml": ALL[0].voc(), "boxes.txt": "1 60 27 325 304", "a.json": {"info": 1}}
    assert imported(workspace, files).outline.task == "classification"


@pytest.mark.parametrize("labels", [vocs(ALL), yolos(ALL), {"a.json": coco(ALL)}])
def test_labels_without_their_images_are_refused(workspace, labels):
    with pytest.raises(InputError, match=r"labels, but none with its image.*img_0.*holds both"):
        imported(workspace, labels)
    assert workspace.data.kept() == []


@pytest.mark.parametrize(
    ("tool", "index", "total"),
    [("ultralytics", "data.yaml", 15), ("cvat coco", "annotations/instances_Train.json", 9)],
)
def test_the_path_of_an_index_stands_for_its_folder(workspace, tmp_path, tool, index, total):
    folder = write_folder(tmp_path / "pets", as_bytes(WITH_SPLITS[tool]()))
    data = convscope.load_data(folder / index, workspace=workspace)
    assert (data.outline.name, sum(data.counts.values())) == ("pets", total)


def test_bccd_from_the_command_line(shared, capsys):
    run(["data", str(shared / "data" / "bccd.zip"), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["counts"] == {"train": 205, "val": 87, "test": 72}
    assert (found["shape"], found["classes"]) == ([3, 480, 640], ["Platelets", "RBC", "WBC"])
    assert [sum(own) for own in zip(*found["class_counts"].values(), strict=True)] == [
        361,
        4153,
        372,
    ]
    first, second = found["skipped"]
    assert "00338" in first and "00343" in second and "empty" in first
