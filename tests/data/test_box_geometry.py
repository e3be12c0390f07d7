"""Boxes stay on their objects, however the image is turned, resized or letterboxed."""

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from convscope.data.importers.decoding import LETTERBOX_BYTES, letterbox_shape
from convscope.data.letterbox import GROUND
from tests.data.exports import (
    COLOURS,
    NAMES,
    Photo,
    assert_boxes_hold_the_patches,
    coco,
    images,
    imported,
    objects_in,
    photo,
    vocs,
    yolos,
)
from tests.data.pictures import encoded

ALL = [photo(seed) for seed in range(16)]
T = Image.Transpose
# What a camera did to the upright picture, for each orientation.
STORED = {
    2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE, 6: T.ROTATE_90,
    7: T.TRANSVERSE, 8: T.ROTATE_270,
}  # fmt: skip


def as_stored(upright, orientation):
    """The photo as a tool that ignores EXIF shows it. Its boxes are measured on its pixels."""
    image = upright.image.transpose(STORED[orientation]) if orientation > 1 else upright.image
    boxes = []
    for name, *_ in upright.boxes:
        rows, columns = np.nonzero((np.asarray(image) == COLOURS[name]).all(2))
        edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        boxes.append((name, *map(int, edges)))
    return Photo(upright.stem, image, boxes)


def turned(format="JPEG"):
    """Two photos in each orientation, as stored, and their files."""
    stored, files = [], {}
    for number, upright in enumerate(ALL):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = number % 8 + 1
        stored.append(as_stored(upright, number % 8 + 1))
        options = {"quality": 95, "subsampling": 0} if format == "JPEG" else {}
        name = f"{upright.stem}.{format.lower()}"
        files[name] = encoded(stored[-1].image, format, exif=exif, **options)
    return stored, files


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("drawn_on", ["upright", "stored"])
def test_boxes_follow_every_exif_orientation(workspace, format, drawn_on):
    stored, files = turned(format)
    data = imported(workspace, files | vocs(stored if drawn_on == "stored" else ALL))
    assert (data.outline.shape, data.skipped) == ((3, 72, 96), ())
    assert (data.report.turned, data.report.turned_boxes) == (14, 14 * (drawn_on == "stored"))
    assert_boxes_hold_the_patches(data)


def test_the_boxes_tell_the_frame_where_the_declared_size_does_not(workspace):
    stored, files = turned()
    sizeless = {f"{p.stem}.xml": p.voc(size=(0, 0)) for p in stored}
    assert_boxes_hold_the_patches(imported(workspace, files | sizeless))
    document = coco(ALL) | {"images": coco(stored)["images"]}
    assert_boxes_hold_the_patches(imported(workspace, files | {"a.json": document}))


def test_yolo_boxes_are_on_the_upright_image(workspace):
    files = turned()[1] | yolos(ALL) | {"classes.txt": "\n".join(NAMES)}
    assert_boxes_hold_the_patches(imported(workspace, files))


def test_an_image_that_lost_its_rotation_is_left_out(workspace):
    files = images([as_stored(ALL[0], 6), *ALL[1:]]) | vocs(ALL)
    data = imported(workspace, files)
    assert data.skipped == (
        "`img_0.jpg` was turned after `img_0.xml` labelled it. Label it again.",
    )
    assert_boxes_hold_the_patches(data)


@pytest.mark.parametrize("size", [(192, 144), (64, 48), (200, 200)])
def test_boxes_follow_images_that_were_resized_after_labelling(workspace, size):
    # The last has its one box in a corner, so only the others can tell.
    originals = [*(photo(seed, size) for seed in range(12)), photo(12, size, objects=1)]
    resized = [Photo(p.stem, p.image.resize((96, 72)), []) for p in originals]
    data = imported(workspace, images(resized) | vocs(originals))
    assert all("scaled to fit" in reason for reason in data.skipped) and len(data.skipped) == 13
    assert_boxes_hold_the_patches(data)


@pytest.mark.parametrize("size", [(0, 0), ("", ""), (72, 96), (10, 10), (960, 720), (500, 500)])
def test_a_wrong_declared_size_moves_no_box(workspace, size):
    files = images(ALL) | {f"{p.stem}.xml": p.voc(size=size) for p in ALL}
    assert_boxes_hold_the_patches(imported(workspace, files))


def test_one_careless_box_does_not_pass_for_a_resized_data_set(workspace):
    careless = Photo("img_0", ALL[0].image, [("red", 50, 40, 110, 70)])
    labels = {f"{p.stem}.xml": p.voc(size=(500, 500)) for p in [careless, *ALL[1:]]}
    data = imported(workspace, images(ALL) | labels)
    assert objects_in(data, "img_0.jpg")[0, 1:5].tolist() == [50, 40, 96, 70]
    assert objects_in(data, "img_1.jpg")[0, 1:5].tolist() == list(ALL[1].boxes[0][1:])


def test_images_of_any_proportions_are_letterboxed(workspace):
    sizes = [(1601, 1203)] * 10 + [(300, 700), (1400, 350)]
    photos = [photo(seed, size) for seed, size in enumerate(sizes)]
    data = imported(workspace, images(photos) | {"a.json": coco(photos)})
    assert data.outline.shape == (3, 481, 640)
    borders = [(image[:, :100] == GROUND).all() for s in data.splits.values() for image in s.images]
    assert sum(borders) == 1
    assert_boxes_hold_the_patches(data)


def test_the_stored_shape_follows_the_images_and_the_budget():
    assert letterbox_shape([(4000, 3000)] * 9 + [(3000, 4000)], 3) == (3, 480, 640)
    assert letterbox_shape([(400, 300), (300, 400)] * 5, 1) == (1, 400, 400)
    many = letterbox_shape([(4000, 3000)] * 20_000, 3)
    assert 0.7 < 20_000 * np.prod(many) / LETTERBOX_BYTES <= 1


def test_copies_stay_on_one_side_and_borders_make_no_copies(workspace):
    tall = [photo(seed, (8, 72)) for seed in range(20, 24)]
    copies = [Photo(f"copy_{p.stem}", p.image.point(lambda v: v * 0.95), p.boxes) for p in ALL[:8]]
    photos = [*ALL, *tall, *copies]
    groups = imported(workspace, images(photos) | vocs(photos)).report.duplicates
    assert len(groups) == 8 and all(one.split == other.split for one, other in groups)


def video(starts, frames):
    """A fixed camera's clips. In each, a patch moves on by a pixel a frame."""
    photos = []
    for clip, (left, top) in enumerate(starts):
        for step in range(frames):
            image, box = photo(0, (200, 150), 0).image, (left + step, top, left + step + 8, top + 8)
            ImageDraw.Draw(image).rectangle(box, COLOURS["red"])
            photos.append(Photo(f"{clip}_{step}", image, [("red", *box)]))
    return images(photos) | vocs(photos)


def frames_in(split):
    return [tuple(map(int, name.removesuffix(".jpg").split("_"))) for name in split.names]


def test_neighbouring_frames_stay_on_one_side(workspace):
    data = imported(workspace, video([(18 * clip + 2, 13 * clip + 2) for clip in range(10)], 5))
    clips = [{clip for clip, _ in frames_in(split)} for split in data.splits.values()]
    assert list(map(len, clips)) == [7, 1, 2] and not data.test_copies


def test_one_long_scene_is_cut_and_its_seams_are_not_scored(workspace):
    data = imported(workspace, video([(2, 70)], 100))
    seen = [step for name in ("train", "val") for _, step in frames_in(data.splits[name])]
    scored = [step for _, step in frames_in(data.scored_test)]
    assert data.counts == {"train": 70, "val": 10, "test": 20} and len(scored) >= 12
    assert abs(np.subtract.outer(seen, scored)).min() > 2


def test_a_fixed_cameras_pictures_are_not_copies(workspace):
    photos = []
    for step in range(20):
        image, box = photo(0, (200, 150), 0).image, (9 * step + 2, 70, 9 * step + 7, 75)
        ImageDraw.Draw(image).rectangle(box, COLOURS["red"])
        photos.append(Photo(f"frame_{step}", image, [("red", *box)]))
    data = imported(workspace, images(photos) | vocs(photos))
    assert (data.classes, data.counts) == (("red",), {"train": 14, "val": 2, "test": 4})
