import pytest
from PIL import Image

from convscope import InputError
from convscope.data.builtin.photos import sample_photos
from convscope.data.images import read_image
from convscope.quota import Quota
from convscope.sharing.visitor import Visitor
from convscope.workspace import Workspace
from convscope.workspace.photos import MOST_PHOTOS, add_photo, all_photos, remove_photos


def names(workspace):
    return [photo.name for photo in all_photos(workspace)]


def grey(level):
    return Image.new("L", (4, 4), level)


def test_a_photo_is_kept_pixel_for_pixel_and_without_where_it_was_taken(workspace, tmp_path):
    place = Image.Exif()
    place[0x8825] = {1: "N", 2: (48.0, 8.0, 0.0)}
    Image.open(sample_photos()["cat"]).save(tmp_path / "a.jpg", exif=place)
    add_photo(workspace, "../a.jpg", given := read_image(tmp_path / "a.jpg"))
    (photo,) = all_photos(Workspace(workspace.folder))
    assert photo.name == "../a.jpg" and photo.path.parent == workspace.folder / "photos"
    with Image.open(photo.path) as kept:
        assert kept.tobytes() == given.tobytes() and not kept.getexif()


def test_a_16_bit_photo_keeps_its_values_for_the_model_to_scale(workspace):
    key = add_photo(workspace, "scan", Image.new("I;16", (2000, 4), 2000))
    (photo,) = all_photos(workspace)
    assert read_image(photo.path, value_range=(0, 4000)).getpixel((0, 0)) == (128,) * 3
    assert read_image(photo.path).getpixel((0, 0)) == (8,) * 3
    remove_photos(workspace, [key])
    assert not photo.path.exists()


def test_a_namesake_gets_a_number_and_a_repeat_is_kept_once(workspace):
    keys = [add_photo(workspace, "camera", grey(level)) for level in (1, 2, 1)]
    assert keys[0] == keys[2] != keys[1] and names(workspace) == ["camera (2)", "camera"]


def test_the_oldest_make_way(workspace):
    for number in range(MOST_PHOTOS + 2):
        add_photo(workspace, str(number), grey(number))
    assert names(workspace) == [str(number + 2) for number in range(MOST_PHOTOS)]
    assert len(list((workspace.folder / "photos").iterdir())) == MOST_PHOTOS


def test_photos_are_a_visitors_own_and_count_towards_the_quota(home):
    first, second = (Visitor(home, name, Quota(disk_gb=1e-4)) for name in ("a", "b"))
    add_photo(first, "small", grey(0))
    with pytest.raises(InputError, match="your quota is 100 kB"):
        add_photo(first, "large", read_image(sample_photos()["cat"]))
    assert (names(first), names(second)) == (["small"], [])
