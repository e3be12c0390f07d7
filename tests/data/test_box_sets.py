"""The built-in detection data sets, and what every one offers."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageColor
from torchvision.datasets import voc

from convscope.data.builtin import pascal, scenes
from convscope.data.dataset import DataSet
from convscope.data.drawing import class_colour, draw_boxes, draw_objects
from convscope.data.objects import present, rarest_classes, stacked
from convscope.data.quality.box_survey import BoxSurvey, images_with
from convscope.errors import InputError
from tests.data.exports import as_bytes, images, listed, photo, vocs
from tests.data.pictures import write_folder


@pytest.fixture(scope="module")
def generated():
    return scenes.generate()


def test_a_scenes_boxes_are_tight_and_hold_all_that_is_bright(generated):
    split = generated.splits["val"]
    for image, objects in zip(split.images, split.objects, strict=True):
        bright, boxed = image.max(2) > 150, np.zeros(image.shape[:2], bool)
        for _, left, top, right, bottom, _ in present(objects):
            window = np.s_[int(top) : int(bottom) + 1, int(left) : int(right) + 1]
            boxed[window] = True
            rows, columns = np.nonzero(bright[window])
            # A star's thin tips fade into the ground.
            assert np.ptp(columns) > right - left - 5 and np.ptp(rows) > bottom - top - 5
        assert not (bright & ~boxed).any()


def test_the_survey_counts_every_object(generated):
    survey, train = BoxSurvey.of(generated), generated.splits["train"]
    assert len(survey.crowding) == 5 and 0 < survey.crowding[0] < survey.crowding[1] / 4
    assert survey.centres.sum() == survey.crowding @ np.arange(5) == generated.class_counts.sum()
    assert 17.9 < survey.sizes.max(1).min() < survey.sizes.max() < 56.1
    assert images_with(train, -1).tolist() == np.flatnonzero(train.labels == -1).tolist()


def test_the_fingerprint_covers_the_objects(generated):
    splits = {name: split.take(slice(4)) for name, split in generated.splits.items()}
    moved = splits | {"test": replace(splits["test"], objects=splits["test"].objects + 0.5)}
    prints = {DataSet(generated.outline, own).fingerprint for own in (splits, moved)}
    assert len(prints) == 2


def test_an_image_is_stratified_by_its_rarest_class():
    rows = [[(label, 0, 0, 1, 1, 0) for label in own] for own in ([0, 0], [0, 2], [], [1, 0, 1])]
    assert rarest_classes(stacked(rows)).tolist() == [0, 2, -1, 1]


def test_a_data_set_must_suit_the_task(workspace):
    for_task = workspace.data.for_task
    assert for_task("shapes", "detection") == "shapes-boxes"
    assert (for_task("shapes", "classification"), for_task("voc", "detection")) == ("shapes", "voc")
    with pytest.raises(InputError, match=r"a detector needs boxes\. Use `shapes-boxes`"):
        for_task("cifar10", "detection")
    with pytest.raises(InputError, match=r"`voc` has boxes.* `tiny-pdnet`"):
        for_task("voc", "classification")


def test_voc_trains_on_both_years_and_tests_on_2007(workspace, mirror, monkeypatch, tmp_path):
    (folder, url), store = mirror, workspace.data
    for key in ("2007", "2012", "2007-test"):
        monkeypatch.setitem(voc.DATASET_YEAR_DICT[key], "url", f"{url}{key}.tar")
        monkeypatch.setitem(voc.DATASET_YEAR_DICT[key], "md5", None)
    with pytest.raises(InputError, match="`voc` could not be downloaded"):
        store.load("voc")
    for start, key in zip((0, 10, 20), ("2007", "2012", "2007-test"), strict=True):
        photos, root = [photo(start + seed) for seed in range(6)], f"VOCdevkit/VOC{key[:4]}"
        for own in photos:
            own.boxes = [("dog", *box[1:]) for box in own.boxes]
        files = images(photos, root + "/JPEGImages/{}.jpg") | vocs(
            photos, root + "/Annotations/{}.xml"
        )
        files[f"{root}/ImageSets/Main/{key[5:] or 'trainval'}.txt"] = listed(photos[:5])
        shutil.make_archive(folder / key, "tar", write_folder(tmp_path / key, as_bytes(files)))
    data = store.load("voc")
    assert data.outline == pascal.OUTLINE == store.outline("voc")
    assert data.counts == {"train": 9, "val": 1, "test": 5} and store.downloaded_bytes("voc")
    assert data.class_counts[:, data.classes.index("dog")].tolist() == [18, 2, 10]


def test_boxes_are_drawn_where_they_belong_at_any_size():
    blank = Image.new("RGB", (50, 40))
    drawn = draw_objects(blank, stacked([[(1, 10, 10, 30, 20, 0)], []])[0], side=100)
    assert (drawn.size, drawn.getbbox(), blank.getbbox()) == ((100, 80), (20, 20, 61, 41), None)
    assert drawn.getpixel((20, 30)) == ImageColor.getrgb(class_colour(1))
    assert draw_boxes(blank, []).getbbox() is None
    assert draw_boxes(blank, [[45, -9, 99, 9]], ["é\n" * 40]).getbbox()[:3] == (0, 0, 50)
