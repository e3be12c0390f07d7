import pytest

import convscope
from convscope.architecture import Architecture, fit, from_yaml, gallery
from convscope.architecture.psnc import psnc
from convscope.errors import InputError


def test_psnc_turns_lenet5_into_the_gallerys(command, tmp_path):
    found = command("psnc", "lenet5", "--out", tmp_path / "net.yaml")
    assert found["before"] == {"params": 61_706, "macs": 416_520}
    assert found["after"] == {"params": 35_530, "macs": 459_520}
    written = from_yaml((tmp_path / "net.yaml").read_bytes())
    assert written.layers == gallery.load("lenet5-psnc").layers


def test_psnc_shrinks_padded_maps_in_every_branch():
    before, after = fit(gallery.load("poss-cnn")), fit(psnc(gallery.load("poss-cnn")))
    for branch in ("y1", "y2", "y3"):
        assert after.step(f"{branch}_hidden1").params < before.step(f"{branch}_hidden1").params
        assert after.step(f"{branch}_hidden2").shape > before.step(f"{branch}_hidden2").shape


def test_psnc_leaves_a_kernel_that_a_skip_link_depends_on():
    layers = [
        {"block": "conv", "id": "free"},
        {"block": "conv", "id": "bound"},
        {"block": "add", "from": ["free", "bound"]},
        {"block": "classifier", "pooling": "none"},
    ]
    edited = psnc(Architecture.from_data({"layers": layers}))
    assert [dict(layer.options).get("kernel") for layer in edited.layers[:2]] == [5, None]


def test_psnc_says_where_it_does_not_apply(refusal):
    assert "flattens none" in refusal("psnc", "tiny-plain")
    assert "by 1 to 8 pixels" in refusal("psnc", "lenet5", "--grow", 0)
    assert "1 to 4 times" in refusal("psnc", "lenet5", "--widen", "nan")
    layers = [{"block": "conv", "kernel": 1}, "linear", "classifier"]
    with pytest.raises(InputError, match="No kernel"):
        psnc(Architecture.from_data({"layers": layers}))


@pytest.mark.parametrize(
    ("options", "side", "tile", "each_pair"),
    [
        ({}, 8, 2, 16 * 16),
        ({}, 8, 4, 4 * 36),
        ({}, 7, 2, 16 * 16),  # tiles hang over the edge
        ({"kernel": 5}, 8, 2, 4 * 16 * 16),
        ({"kernel": 9}, 8, 2, 9 * 16 * 16),
        ({"kernel": 5, "stride": 2}, 8, 2, 4 * 4 * 16),
        ({"stride": 2}, 8, 2, 16 * 9),  # direct is cheaper
        ({"kernel": 1}, 8, 2, 64),
        ({"dilation": 2}, 8, 2, 64 * 9),
        ({"groups": 2}, 8, 2, 16 * 16 // 2),
    ],
)
def test_winograd_multiplications(options, side, tile, each_pair):
    layers = [{"block": "conv", "channels": 6, **options}]
    net = Architecture.from_data({"input": [8, side, side], "layers": layers})
    assert convscope.count_winograd(net, tile=tile).total.winograd == 8 * 6 * each_pair


@pytest.mark.parametrize("model", ["tiny-residual", "torchvision:resnet18"])
def test_summary_adds_winograd_as_a_calculation(command, model):
    found = command("summary", model, "--winograd", "--input", "3x64x64")
    total, layers = found["winograd"]["total"], found["winograd"]["layers"]
    assert found["winograd"]["note"].startswith("A calculation")
    assert found["macs"] / 2.25 < total["winograd"] < total["direct"] == found["macs"]
    assert sum(layer["winograd"] for layer in layers) == total["winograd"]
    assert layers[-1]["winograd"] == layers[-1]["direct"]
