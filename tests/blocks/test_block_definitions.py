"""Blocks that no library has, against their definitions and closed-form costs."""

import itertools

import pytest
import torch
from placing import SHAPE, module_of, step_of
from torch.nn import functional

C, PIXELS = 32, 16 * 16


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(2, *SHAPE)


@pytest.mark.parametrize(
    ("name", "macs"),
    [
        # Two 1×1 convolutions predict 49 taps for 2 groups, and every channel applies them.
        ("involution", PIXELS * (C * 8 + 8 * 2 * 49 + C * 49)),
        # Compress, encode 25 taps for each of 4 new pixels, and reassemble.
        ("carafe", PIXELS * (C * 64 + 64 * 9 * 25 * 4 + C * 25 * 4)),
        # The convolution, the blend of 4 kernels, the summary, and the four gates.
        ("odconv", PIXELS * C * C * 9 + 4 * C * C * 9 + C * 16 + 16 * (4 + C + 9 + C)),
        ("deformable", PIXELS * C * 9 * (C + 18 + 9)),
        ("non-local", 4 * PIXELS * C * 16 + 2 * PIXELS**2 * 16),
        ("global-context", 2 * PIXELS * C + 2 * C * 4),
        ("gsop", PIXELS * (C * 16 + 16 * 16) + 64 * 16 + 64 * C),
        ("transformer", 12 * PIXELS * C * C + 2 * PIXELS**2 * C),
    ],
)
def test_products_are_counted(name, macs):
    assert step_of(name).macs == macs


def test_involution_applies_each_pixels_kernel_to_its_group(x):
    block = module_of("involution", kernel=3, stride=2).eval()
    kernels = block.predict(x).unflatten(1, (2, 3, 3)).repeat_interleave(16, dim=1)
    padded = functional.pad(x, (1, 1, 1, 1))
    expected = sum(
        kernels[:, :, row, col] * padded[:, :, row : row + 16 : 2, col : col + 16 : 2]
        for row, col in itertools.product(range(3), repeat=2)
    )
    torch.testing.assert_close(block(x), block.finish(expected))


def test_carafe_averages_around_the_source_of_each_new_pixel(x):
    block = module_of("carafe", kernel=3)
    kernels = functional.pixel_shuffle(block.encode(block.compress(x)), 2).softmax(dim=1)
    padded = functional.pad(x, (1, 1, 1, 1))
    expected = sum(
        kernels[:, [3 * row + col]]
        * functional.interpolate(padded[:, :, row : row + 16, col : col + 16], scale_factor=2)
        for row, col in itertools.product(range(3), repeat=2)
    )
    torch.testing.assert_close(block(x), expected)


@pytest.mark.parametrize("experts", [1, 4])
def test_odconv_convolves_each_image_with_its_own_kernel(x, experts):
    block = module_of("odconv", stride=2, experts=experts).eval()
    kernels = block.kernels_for(x).unflatten(2, (C, 3, 3))
    maps = [functional.conv2d(image, k, None, 2, 1) for image, k in zip(x, kernels, strict=True)]
    assert not torch.equal(*kernels)
    torch.testing.assert_close(block(x), block.finish(torch.stack(maps)))


def test_deformable_starts_as_a_plain_convolution(x):
    block = module_of("deformable", modulated=False).eval()
    plain = functional.conv2d(x, block.conv.weight, padding=1)
    torch.testing.assert_close(block(x), block.finish(plain))


def test_poly_inception_shares_weights_but_pays_for_each_turn():
    poly, mpoly = (step_of("poly-inception", form=form) for form in ("poly", "mpoly"))
    assert poly.macs == mpoly.macs == 2 * step_of("inception-resnet", variant="b").macs
    assert poly.params < 0.55 * mpoly.params


def test_lp_pool_is_a_power_mean(x):
    torch.testing.assert_close(module_of("lp-pool")(x), functional.lp_pool2d(x, 2, 2) / 2)


@pytest.mark.parametrize("name", ["lp-pool", "stochastic-pool"])
def test_an_empty_window_has_a_finite_gradient(name):
    zeros = torch.zeros(1, *SHAPE, requires_grad=True)
    module_of(name).eval()(zeros).sum().backward()
    assert zeros.grad.isfinite().all()


def test_stochastic_pool_draws_in_proportion():
    torch.manual_seed(0)
    block = module_of("stochastic-pool")
    window = torch.tensor([[0.0, 1.0], [3.0, 6.0]]).expand(200, 100, 2, 2)
    shares = [(block(window) == value).float().mean().item() for value in (0, 1, 3, 6)]
    assert shares == pytest.approx([0, 0.1, 0.3, 0.6], abs=0.02)
    assert block.eval()(window)[0, 0].item() == pytest.approx(4.6)


def test_mixed_pool_takes_one_pooling_for_each_map(x):
    pooled = module_of("mixed-pool")(x)
    largest, mean = (
        (pooled == pool(x, 2)).all(dim=(0, 2, 3))
        for pool in (functional.max_pool2d, functional.avg_pool2d)
    )
    assert (largest ^ mean).all()
    assert largest.any() and mean.any()


@pytest.mark.parametrize("size", [(16, 16), (13, 7), (3, 2)])
def test_pyramid_pool_equals_adaptive_pooling_at_any_size(size):
    x = torch.randn(2, C, *size)
    grids = [functional.adaptive_max_pool2d(x, side).flatten(1) for side in (1, 2, 4)]
    assert torch.equal(module_of("pyramid-pool")(x), torch.cat(grids, dim=1))


def test_patch_embedding_takes_another_resolution():
    assert module_of("patch-embedding")(torch.randn(1, C, 24, 20)).shape == (1, 32, 6, 5)


def test_drop_path_leaves_some_images_only_their_shortcut():
    torch.manual_seed(0)
    images = torch.rand(64, C, 4, 4)
    skipped = (module_of("residual", drop_path=0.5)(images) == images).all(dim=(1, 2, 3))
    assert 16 < skipped.sum() < 48


def test_group_norm_keeps_a_single_pixel_of_a_narrow_map():
    pixel = torch.arange(C, dtype=torch.float).view(1, C, 1, 1)
    assert module_of("norm", norm="group")(pixel).std() > 0.9
